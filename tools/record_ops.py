"""Record the signatures of the installed TensorFlow's ops as the catalogue that ships with shapelint."""

import tensorflow as tf
from tensorflow.python.client import pywrap_tf_session as c_api

from shapelint.proto import message_class
from shapelint.registry import OpDef, catalogue


def registered_ops() -> dict[str, OpDef]:
    encoded = c_api.TF_GetBuffer(c_api.TF_GetAllOpList())
    return {op.name: OpDef.from_proto(op) for op in message_class("OpList").FromString(encoded).op}


def test_only_ops() -> set[str]:
    """The ops that exist only for TensorFlow's own tests, which has wrappers for them in one module."""
    from tensorflow.python.framework import test_ops

    wrapped = {name for name in vars(test_ops) if not hasattr(tf.raw_ops, name)}
    unwrapped = {"ConstructionFails", "Namespace>TestStringOutput", "None"}
    return (wrapped | unwrapped) - {"CopyOp"}  # that one is a working op, which any graph may use


def main() -> None:
    ops, skipped = registered_ops(), test_only_ops()
    lines = [catalogue.format_line(ops[name]) for name in sorted(ops.keys() - skipped)]
    catalogue.write_lines("ops.tsv", lines)
    print(f"{len(lines)} ops of TensorFlow {tf.__version__}, GraphDef version {tf.version.GRAPH_DEF_VERSION}")


if __name__ == "__main__":
    main()

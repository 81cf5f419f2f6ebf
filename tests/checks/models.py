"""SavedModels and checkpoints for tests, written without TensorFlow."""

from shapelint.formats.checkpoint import FOOTER_SIZE, MAGIC, checksum
from shapelint.proto import message_class
from shapelint.proto.wire import varint
from shapelint.types import dtypes


def meta_graph(graph, tags=("serve",), **signatures):
    """Each signature is a pair of dicts, whose values are tensor names or the fields of a TensorInfo."""
    meta = message_class("MetaGraphDef")(graph_def=graph.proto, meta_info_def={"tags": tags})
    for key, sides in signatures.items():
        for infos, given in zip((meta.signature_def[key].inputs, meta.signature_def[key].outputs), sides):
            for name, info in given.items():
                infos[name].CopyFrom(message_class("TensorInfo")(**({"name": info} if isinstance(info, str) else info)))
    return meta


def info(name, dtype="float32", shape=None):
    fields = {"name": name, "dtype": dtypes.named(dtype).number}
    return fields if shape is None else fields | {"tensor_shape": shape_proto(shape)}


def shape_proto(shape):
    return {"dim": [{"size": size} for size in shape]}


def saved_model(*metas):
    return message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=metas)


def save(folder, *metas):
    (folder / "saved_model.pb").write_bytes(saved_model(*metas).SerializeToString())
    return folder


def block(pairs):
    entries = [varint(0) + varint(len(key)) + varint(len(value)) + key + value for key, value in pairs]
    return b"".join(entries) + bytes(4) + (1).to_bytes(4, "little")


def table(content, compression=0):
    """A table with one block of data, whatever ``content`` is, and with the right checksums."""

    def sealed(data, kind=0):
        return data + bytes([kind]) + checksum(data + bytes([kind]))

    body, locations = sealed(content, compression), block([(b"\xff", varint(0) + varint(len(content)))])
    footer = varint(0) + varint(0) + varint(len(body)) + varint(len(locations))
    return body + sealed(locations) + footer.ljust(FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC


def index_block(tensors):
    """The entries of ``{key: (dtype, shape)}``, all in the first 8 bytes of one shard."""
    messages = {"": message_class("BundleHeaderProto")(num_shards=1)}
    for key, (dtype, shape) in sorted(tensors.items()):
        fields = {"dtype": dtypes.named(dtype).number, "shape": shape_proto(shape), "size": 8}
        messages[key] = message_class("BundleEntryProto")(**fields)
    return block([(key.encode(), message.SerializeToString()) for key, message in messages.items()])


def write_checkpoint(prefix, tensors):
    prefix.parent.mkdir(exist_ok=True)
    prefix.with_name(f"{prefix.name}.index").write_bytes(table(index_block(tensors)))
    prefix.with_name(f"{prefix.name}.data-00000-of-00001").write_bytes(bytes(8))
    return prefix


def write_values(prefix, tensors):
    """A checkpoint of ``{key: (dtype, shape, content)}``. The content is packed elements, or a list of strings."""
    messages, data = {"": message_class("BundleHeaderProto")(num_shards=1)}, b""
    for key, (dtype, shape, content) in sorted(tensors.items()):
        stored = summed = content
        if isinstance(content, list):
            lengths = b"".join(len(each).to_bytes(4, "little") for each in content)
            rest = checksum(lengths) + b"".join(content)
            stored, summed = b"".join(varint(len(each)) for each in content) + rest, lengths + rest
        messages[key] = message_class("BundleEntryProto")(
            dtype=dtypes.named(dtype).number, shape=shape_proto(shape), offset=len(data), size=len(stored),
            crc32c=int.from_bytes(checksum(summed), "little"),
        )  # fmt: skip
        data += stored
    index = table(block([(key.encode(), message.SerializeToString()) for key, message in messages.items()]))
    prefix.with_name(f"{prefix.name}.index").write_bytes(index)
    prefix.with_name(f"{prefix.name}.data-00000-of-00001").write_bytes(data)
    return prefix

"""Export the small StableHLO modules that the tests use.

    pip install jax
    python tools/export_modules.py

Their expected content is in ``tests/formats/test_stablehlo.py`` and ``tests/ops/test_modules.py``.
"""

import gzip
import io
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

FOLDER = Path(__file__).parent.parent / "tests/formats/modules"

# A version of StableHLO for each version of the bytecode that one is written in.
LOOP_VERSIONS = ("0.9.0", "0.10.0", "0.12.0", "0.14.0", "1.15.0")

LOOP = """
#stack = loc("jit(f)/add"(callsite("layer"("layers.py":7:3 to :9) at "model"("model.py":20:5))))
module @loop attributes {mhlo.num_replicas = 1 : i32, jax.uses_shape_polymorphism = true} {
  func.func public @main(%x: tensor<?x3xf32>, %n: tensor<i32>) -> (tensor<3x?xf32> {jax.result_info = "out"}) {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %last:2 = stablehlo.while(%i = %one, %y = %x) : tensor<i32>, tensor<?x3xf32>
    cond {
      %more = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %next = stablehlo.add %i, %one : tensor<i32> loc(#stack)
      stablehlo.return %next, %y : tensor<i32>, tensor<?x3xf32>
    }
    %out = call @flip(%last#1) : (tensor<?x3xf32>) -> tensor<3x?xf32>
    return %out : tensor<3x?xf32>
  }
  func.func private @flip(%x: tensor<?x3xf32>) -> tensor<3x?xf32> {
    %y = stablehlo.transpose %x, dims = [1, 0] {note = "kept"} : (tensor<?x3xf32>) -> tensor<3x?xf32>
    return %y : tensor<3x?xf32>
  }
}
"""

CONSTANTS = {
    "packed": "dense<[true, false, false, true, true, false, true, false, false, true]> : tensor<10xi1>",
    "first": "dense<[true, false, false]> : tensor<3xi1>",
    "few_true": "dense<true> : tensor<3xi1>",
    "many_true": "dense<true> : tensor<20xi1>",
    "one_true": "dense<true> : tensor<i1>",
    "int4": "dense<[-8, 7]> : tensor<2xi4>",
    "int64": "dense<[[-9223372036854775808], [5]]> : tensor<2x1xi64>",
    "uint8": "dense<[255, 1]> : tensor<2xui8>",
    "bfloat16": "dense<[-1.5, 0x7F80]> : tensor<2xbf16>",
    "float8": "dense<[448.0, 0.001953125]> : tensor<2xf8E4M3FN>",
    "complex": "dense<[(1.0, -2.0), (0.5, 0.0)]> : tensor<2xcomplex<f32>>",
    "empty": "dense<> : tensor<0x2xf32>",
    "huge": "dense<2.5> : tensor<1000000x1000000xf32>",
}

TYPES = (
    "tensor<?x2xf16, #stablehlo.bounds<16, ?>>",
    "tuple<tensor<ui32>, !stablehlo.token>",
    "tensor<2x!quant.uniform<i8:f32, 0.5:-3>>",
    "tensor<2x!quant.uniform<u8:f32:0, {0.5:1, 0.25:2}>>",
)


def values() -> str:
    arguments = ", ".join(f"%a{index}: {spelled}" for index, spelled in enumerate(TYPES))
    constants = "\n".join(f'%{name} = stablehlo.constant {value} loc("{name}")' for name, value in CONSTANTS.items())
    return f"func.func @main({arguments}) {{\n{constants}\nreturn\n}}"


PROGRAMS = {
    "exported": ("jnp.tanh(x).reshape(-1)", "b, 2", ()),
    "halves": ("x.reshape(x.shape[0] // 2, 6) @ jnp.ones((6, 4))", "2 * b, 3", ()),
    "positions": ("x + jnp.arange(16.0)[: x.shape[1]]", "b, n", ("n <= 16",)),
    "rolled": ("jnp.roll(x, 3)", "b, n", ()),
    "clamped": ("x[jnp.arange(9)]", "4", ()),
    "scan": ("jax.lax.scan(lambda total, row: (total + row, total), x[0], x)[1]", "n, 3", ()),
    "log_of_softmax": ("jnp.log(jax.nn.softmax(x @ np.arange(-8.0, 8).reshape(4, 4)))", "b, 4", ()),
    "log_softmax": ("jax.nn.log_softmax(x @ np.arange(-8.0, 8).reshape(4, 4))", "b, 4", ()),
    "cholesky": ("jnp.linalg.cholesky(x)", "n, n", ()),
    "foreign": ("jax.ffi.ffi_call('mystery', jax.ShapeDtypeStruct((2,), x.dtype))(x)", "4", ()),
}
"""What each computes from ``x``, the shape of ``x``, and the constraints on that."""


def exported(result: str, shape: str, constraints: tuple[str, ...]) -> bytes:
    """A real program. It is compiled from text so that its locations name no real folder."""
    namespace = {"jax": jax, "jnp": jnp, "np": np}
    exec(compile(f"def model(x):\n    return {result}", "model.py", "exec"), namespace)
    jax.config.update("jax_traceback_in_locations_limit", 1)
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    argument = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape, constraints=constraints), jnp.float32)
    allowed = [jax.export.DisabledSafetyCheck.custom_call("mystery")]
    return jax.export.export(jax.jit(namespace["model"]), disabled_checks=allowed)(argument).mlir_module_serialized


def main() -> None:
    modules = {name: exported(*program) for name, program in PROGRAMS.items()}
    with mlir.make_ir_context() as context:
        stablehlo.deserialize_portable_artifact(context, modules["exported"])  # loads the dialect of quantized types
        for version in LOOP_VERSIONS:
            modules[f"loop_{version}"] = stablehlo.serialize_portable_artifact(ir.Module.parse(LOOP), version)
        modules["values"] = stablehlo.serialize_portable_artifact(ir.Module.parse(values()), "1.15.0")
        unversioned = io.BytesIO()
        ir.Module.parse(LOOP).operation.write_bytecode(unversioned)
        modules["unversioned"] = unversioned.getvalue()
    for name, data in modules.items():
        (FOLDER / f"{name}.bin").write_bytes(data)
    weights = exported("x @ np.eye(600, dtype='float32')", "b, 600", ())
    (FOLDER / "weights.bin.gz").write_bytes(gzip.compress(weights, mtime=0))


if __name__ == "__main__":
    main()

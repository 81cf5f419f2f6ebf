"""Small programs for the ops that mean nothing alone: control flow, lists, tables, variables, and what is fused."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import list_ops

from shapelint.api.analyze import infer_model
from shapelint.checks.options import Options
from shapelint.formats import load
from shapelint.registry import Registry
from shapelint.targets.lite.facets import facets_of
from shapelint.targets.lite.table import Fate
from shapelint.targets.lite.target import conversion_of
from tools.lite import oracle
from tools.lite.batches import Observation

_raw = tf.raw_ops


class Scenario(NamedTuple):
    subject: str
    """The op that it is about, which is blamed for a failure that names no other."""
    function: Callable[..., Any]
    """It takes a module on which to keep its resources, and one tensor."""
    shape: tuple[int | None, ...] = (2, 3)
    dtype: tf.DType = tf.float32


def _repeat(step: Callable[[Any, Any], Any], state: Any) -> Any:
    return tf.while_loop(lambda i, _: i < 4, lambda i, state: (i + 1, step(i, state)), (0, state))[1]


def _filled(declared: Any, length: str, _: tf.Module, x: tf.Tensor) -> tf.Tensor:
    """A list that a loop fills. Its ``length`` is computed, or is a constant that the stacking states or not."""
    count = 4 + tf.cast(tf.reduce_min(x) * 0, tf.int32) if length == "computed" else 4
    items = list_ops.tensor_list_reserve(tf.shape(x) if declared == "computed" else declared, count, x.dtype)
    items = _repeat(lambda i, items: list_ops.tensor_list_set_item(items, i, x), items)
    return list_ops.tensor_list_stack(items, x.dtype, num_elements=4 if length == "stated" else -1)


def _grown(_: tf.Module, x: tf.Tensor) -> tf.Tensor:
    return _repeat(lambda i, items: items.write(i, x), tf.TensorArray(x.dtype, 0, dynamic_size=True)).stack()


def _pushed(declared: Any, _: tf.Module, x: tf.Tensor) -> tf.Tensor:
    items = list_ops.empty_tensor_list(declared, x.dtype)
    items = _repeat(lambda _, items: list_ops.tensor_list_push_back(items, x), items)
    return list_ops.tensor_list_stack(items, x.dtype)


def _rows(x: tf.Tensor) -> tf.Tensor:
    return list_ops.tensor_list_from_tensor(x, [3])


def _stacked(items: tf.Tensor, count: int = 2) -> tf.Tensor:
    return list_ops.tensor_list_stack(items, tf.float32, num_elements=count)


def _lists() -> Iterator[Scenario]:
    declarations = (None, [2, 3], [None, 3], [2, None], "computed")
    for declared, length, shape in product(
        declarations, ("stated", "unstated", "computed"), ((2, 3), (None, 3), (2, None))
    ):
        yield Scenario("TensorListReserve", partial(_filled, declared, length), shape)
    for declared in declarations[:-1]:
        yield Scenario("EmptyTensorList", partial(_pushed, declared))
    for dtype in (tf.int32, tf.int64, tf.bool, tf.string, tf.float64, tf.float16, tf.uint8, tf.complex64):
        yield Scenario("TensorListReserve", partial(_filled, [2, 3], "stated"), dtype=dtype)
    for dtype in (tf.float32, tf.int32, tf.int64, tf.bool):
        yield Scenario("TensorListGetItem", lambda _, x: tf.map_fn(tf.identity, x), (None, 3), dtype)
    yield Scenario("TensorListSetItem", _grown)
    uses = {
        "TensorListGather": lambda x: list_ops.tensor_list_gather(_rows(x), [1, 0], x.dtype),
        "TensorListResize": lambda x: _stacked(_raw.TensorListResize(input_handle=_rows(x), size=3), 3),
        "TensorListPopBack": lambda x: list_ops.tensor_list_pop_back(_rows(x), x.dtype)[1],
        "TensorListConcatV2": lambda x: list_ops.tensor_list_concat(_rows(x), x.dtype, [3]),
        "TensorListScatterV2": lambda x: _stacked(list_ops.tensor_list_scatter(x, [1, 0], [3])),
        "TensorListScatterIntoExistingList": lambda x: _stacked(list_ops.tensor_list_scatter(x, [1, 0], [3], _rows(x))),
        "TensorListSplit": lambda x: _stacked(list_ops.tensor_list_split(x, [1, 3], [1, 1])),
        "ZerosLike": lambda x: _stacked(_raw.ZerosLike(x=_rows(x))),
        "AddN": lambda x: _stacked(_raw.AddN(inputs=[_rows(x), _rows(-x)])),
    }
    yield Scenario("TensorListLength", lambda _, x: list_ops.tensor_list_length(_rows(x)), (None, 3))
    yield from (Scenario(op, lambda _, x, use=use: use(x)) for op, use in uses.items())


def _control_flow() -> Iterator[Scenario]:
    def branches(stateful: bool, x: tf.Tensor) -> list[Callable[[], tf.Tensor]]:
        return [lambda: x * 2, lambda: x + tf.random.uniform([]) if stateful else -x, lambda: x + 1]

    for stateful, prefix in ((False, "Stateless"), (True, "")):
        each = partial(branches, stateful)
        yield Scenario(f"{prefix}If", lambda _, x, each=each: tf.cond(x[0, 0] > 0, *each(x)[:2]))
        yield Scenario(f"{prefix}Case", lambda _, x, each=each: tf.switch_case(tf.cast(x[0, 0], tf.int32), each(x)))
        yield Scenario(f"{prefix}While", lambda _, x, each=each: _repeat(lambda _, y: each(y)[1](), x))


def _kept(module: tf.Module, make: Callable[[], Any]) -> Any:
    """A resource that is made once, outside the function that is being traced."""
    if not hasattr(module, "resource"):
        with tf.init_scope():
            module.resource = make()
    return module.resource


def _filling(dtype: tf.DType, shape: list[int]) -> tf.Tensor:
    return tf.fill(shape, "1") if dtype == tf.string else tf.ones(shape, dtype)


def _table(module: tf.Module, keys: tf.DType, values: tf.DType) -> tf.lookup.StaticHashTable:
    def make() -> tf.lookup.StaticHashTable:
        content = tf.lookup.KeyValueTensorInitializer(_filling(keys, [1]), _filling(values, [1]))
        return tf.lookup.StaticHashTable(content, _filling(values, []))

    return _kept(module, make)


def _tables() -> Iterator[Scenario]:
    def static(values: tf.DType, module: tf.Module, x: tf.Tensor) -> tf.Tensor:
        return _table(module, x.dtype, values).lookup(x)

    def mutable(module: tf.Module, x: tf.Tensor) -> tf.Tensor:
        table = _kept(module, lambda: tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0))
        table.insert(x, tf.ones([2, 3], tf.int64))
        return table.lookup(x)

    for keys, values in product((tf.string, tf.int64, tf.int32), (tf.string, tf.int64, tf.int32, tf.float32)):
        if (keys, values) != (tf.int32, tf.int64):
            yield Scenario("HashTableV2", partial(static, values), dtype=keys)
    yield Scenario("MutableHashTableV2", mutable, dtype=tf.string)


def _variables() -> Iterator[Scenario]:
    def written(write: Callable[[tf.Variable, tf.Tensor], Any], module: tf.Module, x: tf.Tensor) -> Any:
        variable = _kept(module, lambda: tf.Variable(_filling(x.dtype, [2, 3])))
        write(variable, x)
        return variable.read_value()

    def gathered(assigns: bool, module: tf.Module, x: tf.Tensor) -> tf.Tensor:
        variable = _kept(module, lambda: tf.Variable(tf.ones([2, 3])))
        if assigns:
            variable.assign(variable * 2)
        return tf.gather(variable, x)

    for dtype in (tf.float32, tf.int32, tf.int64, tf.bool, tf.string, tf.float64, tf.float16, tf.uint32):
        yield Scenario("AssignVariableOp", partial(written, lambda v, x: v.assign(x)), dtype=dtype)
    for dtype in (tf.float32, tf.int32, tf.int64):
        yield Scenario("AssignAddVariableOp", partial(written, lambda v, x: v.assign_add(x)), dtype=dtype)
        yield Scenario("AssignSubVariableOp", partial(written, lambda v, x: v.assign_sub(x)), dtype=dtype)
    writes = {
        "ResourceScatterUpdate": lambda v, x: v.scatter_update(tf.IndexedSlices(x, [1, 0])),
        "ResourceScatterAdd": lambda v, x: v.scatter_add(tf.IndexedSlices(x, [1, 0])),
        "ResourceScatterNdUpdate": lambda v, x: v.scatter_nd_update([[1], [0]], x),
        "ResourceStridedSliceAssign": lambda v, x: v[0].assign(x[0]),
        "ResourceApplyGradientDescent": lambda v, x: _raw.ResourceApplyGradientDescent(
            var=v.handle, alpha=0.1, delta=x
        ),
    }
    yield from (Scenario(op, partial(written, write)) for op, write in writes.items())
    for assigns, dtype in product((False, True), (tf.int32, tf.int64)):
        yield Scenario("ResourceGather", partial(gathered, assigns), dtype=dtype)


def _others() -> Iterator[Scenario]:
    for shape in ((2, 3), (None, 3), (None, None, 3), (None, None, None, 3)):
        yield Scenario("Erfc", lambda _, x: tf.nn.gelu(x), shape)
        yield Scenario("Erf", lambda _, x: 0.5 * x * (1 + tf.math.erf(x / 2**0.5)), shape)
    yield Scenario("PrintV2", lambda _, x: (_raw.PrintV2(input="here"), -x)[1])
    yield Scenario("LookupTableSizeV2", lambda module, _: _table(module, tf.string, tf.int64).size())


SCENARIOS = [*_control_flow(), *_lists(), *_tables(), *_variables(), *_others()]


def observe(position: int) -> list[Observation]:
    """Of a scenario that converts, each node that the probes do not cover. Of another, those that are to blame."""
    scenario, module = SCENARIOS[position], tf.Module()
    spec = tf.TensorSpec(scenario.shape, scenario.dtype, "x")
    module.call = tf.function(lambda x: scenario.function(module, x), input_signature=[spec], autograph=False)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, signatures=module.call.get_concrete_function())
        [model] = load(folder)
        nodes = conversion_of(infer_model(model, Registry(), Options(runtime="tflite"), {}, [])).nodes
        answer = _convert(folder, select_ops=False)
        if isinstance(answer, bytes):
            fate = Fate.RUNS if _runs(answer, scenario) else Fate.STOPS
            verdicts = {node.op.name: oracle.Verdict(fate) for node in nodes if fate is Fate.RUNS}
            verdicts[scenario.subject] = oracle.Verdict(fate)
        elif lacking := [verdict for _, verdict in oracle.lacking_ops(answer)]:
            verdicts = {verdict.lacking[0]: verdict for verdict in lacking}
            if verdicts.keys().isdisjoint(node.op.name for node in nodes):
                verdicts[scenario.subject] = lacking[0]
            if scenario.subject.startswith("Resource"):  # one such op takes the plain ops of its variable down with it
                verdicts = {op: verdict for op, verdict in verdicts.items() if op == scenario.subject}
        else:
            is_mended = isinstance(_convert(folder, select_ops=True), bytes)
            verdicts = {scenario.subject: oracle.Verdict(Fate.SELECT if is_mended else Fate.FAILS)}
    described = [(node.op.name, facets_of(node)) for node in nodes if node.op.name in verdicts]
    return [
        Observation(op, facets, verdicts[op])
        for op, facets in described
        if op == scenario.subject or "rank" not in facets
    ]


def _convert(folder: str, select_ops: bool) -> bytes | str:
    converter = tf.lite.TFLiteConverter.from_saved_model(folder)
    if select_ops:
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
        converter._experimental_lower_tensor_list_ops = False
    try:
        return converter.convert()
    except oracle.converter.ConverterError as error:
        return str(error)


def _runs(flatbuffer: bytes, scenario: Scenario) -> bool:
    """Whether the interpreter gives what has the shapes of TensorFlow's results."""
    x = _filling(scenario.dtype, [size or default for size, default in zip(scenario.shape, (2, 3, 3, 3))])
    wanted = [tuple(each.shape) for each in tf.nest.flatten(scenario.function(tf.Module(), x))]
    array = x.numpy().astype("S") if x.dtype == tf.string else x.numpy()
    try:
        results = oracle.new_interpreter(flatbuffer).get_signature_runner()(x=array)
    except (RuntimeError, ValueError):
        return False
    return [np.shape(results[name]) for name in sorted(results)] == wanted

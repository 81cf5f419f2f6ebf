"""The verdicts on compiled code, against XLA's own."""

import pytest
import tensorflow as tf

import shapelint


def kept(x):
    return tf.boolean_mask(x, x[:, 0] > 0)


def count(x):
    return tf.shape(kept(x))[0]


def draw():
    return tf.random.uniform([], 1, 3, tf.int32)


def either(x, then, otherwise):
    return tf.cond(x[0, 0] > 0, then, otherwise)


def grown(x):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    return tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x[i])), [0, array])[1].stack()


def constants():
    return tf.TensorArray(tf.int32, 2).unstack([1, 2])


def crossing(x, rows):
    return either(x, lambda: rows[:, 1:, None] * tf.ones(2), lambda: rows[:, :, None])


ROWS = {
    "other axis stepped": lambda x: kept(x)[:, ::2],
    "halved": lambda x: kept(x)[: count(x) // 2],
    "ends at a count": lambda x: x[: count(x)],
    "ends at random": lambda x: x[: draw()],
    "begins at random": lambda x: x[draw() :],
    "random size": lambda x: tf.slice(x, [0, 0], [draw(), 2]),
    "random place": lambda x: tf.slice(x, [draw(), 0], [2, 2]),
    "random row": lambda x: x[draw()],
    "fixed size": lambda x: tf.slice(kept(x), [0, 0], [1, 2]),
    "ends at an argument": lambda x: x[: tf.cast(x[3, 0], tf.int32)],
    "one branch": lambda x: either(x, lambda: kept(x), lambda: x),
    "joined with nothing": lambda x: tf.concat([kept(x), x[:0]], 0),
    "empty": lambda x: kept(x)[:, :0],
    "sliced within its bound": lambda x: kept(x)[5:],
    "sliced past its bound": lambda x: kept(x)[6:],
    "cut at both ends": lambda x: kept(x)[3:][:-3],
    "drawn and sliced within": lambda x: x[: draw()][5:],
    "drawn and sliced past": lambda x: x[: draw()][6:],
    "branches sliced within": lambda x: either(x, lambda: x[:2], lambda: x)[5:],
    "branches sliced past": lambda x: either(x, lambda: x[:2], lambda: x)[6:],
    "partitioned": lambda x: tf.dynamic_partition(x, tf.cast(x[:, 0] > 0, tf.int32), 2)[0],
    "rolled": lambda x: tf.roll(kept(x), 1, 0),
    "ones": lambda x: tf.ones_like(kept(x)),
}
"""Each gives a tensor whose first size is then needed as a constant."""
SIZES = {
    "read": lambda x: constants().read(0),
    "read after a write": lambda x: constants().write(0, 3).read(0),
    "read beside a write": lambda x: constants().write(0, 3).read(1),
    "stateless": lambda x: tf.random.stateless_uniform([], [1, 2], 1, 3, tf.int32),
    "philox": lambda x: tf.random.stateless_uniform([], [1, 2], 1, 3, tf.int32, alg="philox"),
    "seeded": lambda x: tf.random.stateless_uniform([], tf.cast(x[0, :2], tf.int32), 1, 3, tf.int32, alg="philox"),
    "selected at random": lambda x: tf.where(draw() > 1, 2, 3),
    "selected alike": lambda x: tf.where(draw() > 1, 2, 2),
    "branches differ": lambda x: tf.cond(draw() > 1, lambda: 2, lambda: 3),
    "branches agree": lambda x: tf.cond(draw() > 1, lambda: 2, lambda: 2),
    "branches draw": lambda x: either(x, draw, draw),
    "root of a count": lambda x: tf.cast(tf.sqrt(tf.cast(count(x), tf.float32)), tf.int32),
    "argmax": lambda x: tf.argmax(x[0], output_type=tf.int32),
}
"""Each gives a size for a new tensor."""
CASES = {
    **{name: lambda x, make=make: tf.one_hot(0, tf.shape(make(x))[0]) for name, make in ROWS.items()},
    **{name: lambda x, make=make: tf.zeros([make(x)]) for name, make in SIZES.items()},
    "float depth": lambda x: tf.one_hot(0, tf.cast(6.0 / tf.cast(count(x), tf.float32), tf.int32)),
    "split rows": lambda x: tf.split(kept(x), [1, -1]),
    "split columns": lambda x: tf.split(kept(x), 2, 1),
    "crossing": lambda x: crossing(x, x),
    "crossing and padded": lambda x: crossing(x, kept(x)),
    "not grown": lambda x: grown(x) + x[:3],
    "not grown, and unused": grown,
    "explicit pool": lambda x: tf.nn.max_pool2d(x[None, :, :, None], 2, 1, [[0, 0], [1, 1], [1, 1], [0, 0]]),
    "unpadded boxes": lambda x: tf.raw_ops.NonMaxSuppressionV4(
        boxes=x, scores=x[:, 0], max_output_size=3, iou_threshold=0.5, score_threshold=0.0
    ),
    "pivoting": lambda x: tf.raw_ops.TridiagonalSolve(diagonals=x[:3], rhs=x[:4]),
    "ragged": lambda x: tf.RaggedTensor.from_tensor(x).to_tensor(),
}


@pytest.mark.parametrize("name", CASES)
def test_an_error_is_what_xla_refuses(name):
    compiled = tf.function(CASES[name], jit_compile=True, autograph=False)
    function = tf.function(lambda x: compiled(x), autograph=False).get_concrete_function(tf.TensorSpec([6, 4]))
    report = shapelint.analyze(function.graph.as_graph_def().SerializeToString(), device="CPU")
    try:
        function(tf.reshape(tf.range(24.0) - 8, [6, 4]))
    except tf.errors.OpError:
        assert not report.ok
    else:
        assert report.ok, report

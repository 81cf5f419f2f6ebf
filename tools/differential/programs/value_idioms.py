"""The idioms that put demands on a client's own floats, columns, words and records."""

import tensorflow as tf

from tools.differential.programs.idioms import idiom


def _moved(b, x):
    """``x``, or a part of it, perhaps after an op that changes its values."""
    if x.shape.rank == 0:
        return x
    ways = [lambda: x, lambda: x, lambda: tf.reshape(x, [-1]), lambda: x[..., None], lambda: x[1:], lambda: x[..., ::2]]
    if x.dtype != tf.string:
        ways += [lambda: -x, lambda: x + 1, lambda: tf.reduce_max(x), lambda: tf.reduce_min(x)]
    return b.pick(*ways)()


def _rows(b, ids):
    if ids.dtype.is_floating:
        ids = tf.cast(ids, b.pick(tf.int32, tf.int64))
    count = b.between(2, 5)
    ids = b.pick(lambda: ids, lambda: ids - 1, lambda: tf.where(ids < 0, ids + count, ids))()
    return tf.gather(tf.ones([count, 2]), ids)


def _asserted(b, x):
    bound = tf.constant(b.pick(0.0, 0.1, 1.0, -2.5), x.dtype)
    check = b.pick(
        lambda: tf.debugging.assert_less(x, bound),
        lambda: tf.debugging.assert_less_equal(x, bound),
        lambda: tf.debugging.assert_greater(x, bound),
        lambda: tf.debugging.assert_greater_equal(x, bound),
        lambda: tf.Assert(tf.logical_not(tf.reduce_any(x < bound)), [x]),
        lambda: tf.Assert(tf.reduce_any(x < bound), [x]),
    )()
    with tf.control_dependencies([check]):
        return tf.identity(x)


def _looked_up(b, keys):
    known = ["a", "b", "7"] if keys.dtype == tf.string else tf.constant([1, 4, 9], tf.int64)
    entries = tf.lookup.KeyValueTensorInitializer(known, tf.range(3, dtype=tf.int64))
    ids = tf.lookup.StaticHashTable(entries, b.pick(-1, -1, 0, 3)).lookup(keys)
    if b.pick(True, False):
        return tf.gather(tf.ones([3, 2]), ids)
    with tf.control_dependencies([tf.Assert(tf.equal(tf.size(tf.where(tf.equal(ids, -1))), 0), [ids])]):
        return tf.identity(ids)


@idiom
def values_as_float_ids(b):
    return _rows(b, _moved(b, b.input(tf.float32, b.between(0, 2))))


@idiom
def values_asserted(b):
    x = b.input(tf.float32, b.between(0, 2))
    return [_asserted(b, _moved(b, x)) for _ in range(b.between(1, 2))]


@idiom
def values_in_columns(b):
    x = b.input(b.pick(tf.int32, tf.float32), b.between(2, 3))
    x = b.pick(lambda: x, lambda: x, lambda: x[..., 1:], lambda: x[..., ::-1], lambda: tf.reshape(x, [-1, 3]))()
    rest = x.shape.rank - 1
    parts = b.pick(
        lambda: [x[..., 0], x[..., -1]],
        lambda: [x[..., :1], x[..., 1:][..., 1]],
        lambda: tf.unstack(x, axis=b.pick(-1, -1, 0)),
        lambda: tf.split(x, [1, -1], b.pick(-1, -1, 0)),
        lambda: [tf.slice(x, [0] * rest + [1], [-1] * rest + [b.pick(1, -1)]), x[0]],
    )()
    return [b.pick(_rows, _asserted if x.dtype.is_floating else _rows)(b, part) for part in parts]


@idiom
def values_in_vocabulary(b):
    keys = b.input(b.pick(tf.string, tf.int64), b.between(1, 2))
    return [_looked_up(b, _moved(b, keys)) for _ in range(b.between(1, 2))]


@idiom
def values_in_records(b):
    features = {
        "id": tf.io.FixedLenFeature([], tf.int64, b.pick(None, 0, -1)),
        "score": tf.io.FixedLenFeature([1], tf.float32, b.pick(None, None, [7.0])),
        "word": tf.io.FixedLenFeature([], tf.string, b.pick(None, None, "z")),
        "tags": tf.io.VarLenFeature(tf.int64),
        "steps": tf.io.FixedLenSequenceFeature([], tf.int64, True, b.pick(0, 9)),
    }
    parsed = tf.io.parse_example(b.input(tf.string, 1), features)
    uses = [
        lambda: _rows(b, parsed[b.pick("id", "score", "steps")]),
        lambda: _rows(b, parsed["tags"].values),
        lambda: _asserted(b, parsed["score"]),
        lambda: _looked_up(b, parsed[b.pick("word", "id")]),
    ]
    return [b.pick(*uses)() for _ in range(2)]

"""The idioms of model code. Each takes its operands from a `Builder`, and gives one tensor or several."""

import tensorflow as tf

IDIOMS = []


def idiom(function):
    IDIOMS.append(function)
    return function


# Moving elements


@idiom
def strided_slice(b):
    x = b.any()
    start, stop = (b.pick(lambda: None, b.number, lambda: -b.number())() for _ in range(2))
    part = b.pick(slice(start, stop), slice(start, stop, b.pick(2, -1, -2)), b.number())
    return x[b.pick((part,), (..., part))]


@idiom
def slice_by_size(b):
    x = b.any(1, 2)
    rest = x.shape.rank - 1
    return tf.slice(x, [b.number(), *[0] * rest], [b.pick(b.number, lambda: -1)(), *[-1] * rest])


@idiom
def pad(b):
    x = b.any(1, 2)
    paddings = [[b.pick(0, 1), b.number()] for _ in x.shape]
    return tf.pad(x, paddings, b.pick("CONSTANT", "CONSTANT", "REFLECT", "SYMMETRIC"), b.pick(0, -1))


@idiom
def pad_to_blocks(b):
    x, block = b.any(2), b.pick(2, 3, 4)
    rows, columns = tf.unstack(tf.shape(x))
    padded = tf.pad(x, [[0, 0], [0, b.pick(-columns % block, block - columns % block, columns % block)]])
    return tf.reshape(padded, [rows, -1, block])


@idiom
def reshape(b):
    shapes = (lambda: [-1, b.number()], lambda: [b.number(), b.number()], lambda: [b.size(), -1, 2], lambda: [-1])
    return tf.reshape(b.any(), b.pick(*shapes)())


@idiom
def join(b):
    rank = b.pick(1, 2)
    take = b.pick(b.floats, b.integers)
    x, y = take(rank), take(rank)
    return b.pick(tf.concat, tf.stack)([x, y], b.axis(x))


@idiom
def split(b):
    x = b.any()
    parts = b.pick(lambda: b.pick(2, 3), lambda: tf.stack([b.number(), -1]), lambda: tf.stack([1, b.number()]))()
    return tf.split(x, parts, b.axis(x))


@idiom
def repeat(b):
    x = b.any(1, 2)
    return b.pick(
        lambda: tf.tile(x, [b.number() for _ in x.shape]),
        lambda: tf.broadcast_to(x, [b.number(), b.number()]),
        lambda: tf.repeat(x, b.number(), axis=0),
        lambda: tf.repeat(x, b.integers(1), axis=0),
    )()


@idiom
def reorder(b):
    x = b.any()
    return b.pick(
        lambda: tf.transpose(x),
        lambda: tf.roll(x, b.number(), b.axis(x)),
        lambda: tf.reverse(x, [b.axis(x)]),
        lambda: tf.squeeze(x, b.axis(x)),
        lambda: tf.reverse_sequence(b.any(2), b.integers(1), seq_axis=1, batch_axis=0),
        lambda: tf.sort(x, b.axis(x)),
        lambda: tf.unstack(x, b.pick(1, 2, 3), axis=-1),
    )()


@idiom
def matrix_parts(b):
    x = b.floats(2, 3)
    return b.pick(
        lambda: tf.linalg.band_part(x, b.number(), b.pick(-1, 0, 2)),
        lambda: tf.linalg.diag_part(x, k=b.between(-2, 2)),
        lambda: tf.linalg.set_diag(x, b.floats(x.shape.rank - 1)),
        lambda: tf.eye(b.number(), b.number()),
        lambda: tf.linalg.diag(b.floats(1), k=b.between(-1, 1), num_rows=b.pick(-1, 4)),
    )()


# Layers


@idiom
def combine(b):
    x, y = b.floats(), b.floats()
    return b.pick(
        lambda: x + y,
        lambda: tf.where(x > 0, x, y),
        lambda: tf.compat.v1.where(b.floats(1) > 0, x, x),
        lambda: tf.matmul(b.floats(2, 3), b.floats(2, 3), transpose_b=b.pick(True, False)),
        lambda: tf.einsum("...ij,...kj->...ik", b.floats(2, 3), b.floats(2, 3)),
        lambda: tf.nn.bias_add(b.floats(2, 3), b.floats(1)),
        lambda: tf.nn.softmax(x),
        lambda: tf.clip_by_value(x, y, 9.0),
        lambda: tf.nn.softmax_cross_entropy_with_logits(b.floats(2), b.floats(2)),
    )()


@idiom
def convolve(b):
    x, size, padding = b.image(), b.between(1, 4), b.pick("SAME", "VALID")
    stride, rate = b.pick((1, 1), (2, 1), (3, 1), (1, 2))
    weights = tf.ones([size, b.pick(1, size), x.shape[-1], 2])
    return b.pick(
        lambda: tf.nn.conv2d(x, weights, stride, padding, dilations=rate),
        lambda: tf.nn.depthwise_conv2d(x, weights, [1, stride, stride, 1], padding, dilations=[rate, rate]),
        lambda: tf.nn.atrous_conv2d(x, weights, rate, padding),
        lambda: tf.nn.conv2d(x, weights, stride, [[0, 0], [1, 0], [2, 1], [0, 0]]),
    )()


@idiom
def convolve_transposed(b):
    x, size, stride = b.image(), b.between(1, 4), b.between(1, 3)
    batch, height, width, _ = tf.unstack(tf.shape(x))
    shape = [batch, height * stride + b.between(-1, 2), width * stride, 2]
    return tf.nn.conv2d_transpose(x, tf.ones([size, size, 2, x.shape[-1]]), shape, stride, b.pick("SAME", "VALID"))


@idiom
def pool(b):
    x, size, stride, padding = b.image(), b.between(1, 4), b.between(1, 3), b.pick("SAME", "VALID")
    return b.pick(
        lambda: tf.nn.max_pool2d(x, size, stride, padding),
        lambda: tf.nn.avg_pool2d(x, size, stride, padding),
        lambda: b.pick(tf.nn.max_pool3d, tf.nn.avg_pool3d)(x[..., None], size, stride, padding),
        lambda: tf.image.extract_patches(x, [1, size, size, 1], [1, stride, stride, 1], [1, 1, 2, 1], padding),
        lambda: tf.nn.space_to_depth(x, 2),
        lambda: tf.space_to_batch(x, [2, stride], [[0, b.number()], [0, 0]]),
        lambda: tf.batch_to_space(x, [2, 1], [[0, b.number()], [0, 0]]),
    )()


@idiom
def frames(b):
    x = b.floats(1, 2)
    return b.pick(
        lambda: tf.signal.frame(x, b.between(2, 4), b.between(1, 3), pad_end=b.pick(True, False)),
        lambda: tf.abs(tf.signal.stft(x, 4, 2)),
        lambda: tf.signal.irfft(tf.signal.rfft(x, [b.number()]), [b.number()]),
        lambda: tf.signal.overlap_and_add(b.floats(2), b.between(1, 3)),
    )()


@idiom
def scaled_size(b):
    size = tf.cast(b.size(), b.pick(tf.float32, tf.float32, tf.float64))
    factor = b.pick(0.1, 0.3, 0.5, 0.7, 1.1, 1.5, 3.0, 7.0)
    scaled = b.pick(lambda: size * factor, lambda: size / factor, lambda: size * factor + 0.5, lambda: size**0.5)()
    whole = tf.cast(b.pick(tf.identity, tf.math.ceil, tf.floor, tf.round)(scaled), tf.int32)
    return whole, b.pick(lambda: tf.ones([whole]), lambda: tf.math.top_k(b.floats(), whole).values)()


@idiom
def resize(b):
    x = b.image()
    sizes = tf.cast(tf.shape(x)[1:3], tf.float32)
    return b.pick(
        lambda: tf.image.resize(x, [b.number(), b.number()], b.pick("bilinear", "nearest", "bicubic", "area")),
        lambda: tf.image.resize(x, tf.cast(sizes * b.pick(0.3, 0.5, 1.5), tf.int32)),
        lambda: tf.image.resize(x, tf.cast(sizes * (6 / tf.reduce_min(sizes)), tf.int32))[:, 5, 5],
        lambda: tf.image.resize(x, [6, 4], preserve_aspect_ratio=True),
        lambda: tf.image.resize(x, [b.number(), 3], "lanczos3", antialias=True),
        lambda: tf.image.resize_with_pad(x, b.between(1, 9), b.pick(2, 7, 8, b.number())),
        lambda: tf.image.resize_with_crop_or_pad(x, b.number(), 4),
        lambda: tf.image.central_crop(x, b.pick(0.3, 0.5, 0.875)),
        lambda: tf.image.crop_to_bounding_box(x, b.number(), 1, 2, b.number()),
        lambda: tf.image.random_crop(x[0, :, :, 0], [b.number(), 2]),
    )()


@idiom
def keep_by_mask(b):
    """Two tensors are cut down by one mask, or by two that are nearly the same, and must then agree."""
    x, y, limit = b.floats(1), b.floats(1), b.number()
    masks = (
        lambda: x > 0,
        lambda: x > 0.5,
        lambda: x >= 0,
        lambda: y > 0,
        lambda: tf.random.uniform(tf.shape(x)) > 0.5,
        lambda: tf.sequence_mask(limit, tf.size(x)),
    )
    first = b.pick(*masks)
    second = b.pick(first, first, b.pick(*masks))
    if b.pick(True, False):
        return tf.stack([tf.boolean_mask(x, first()), tf.boolean_mask(y, second())])
    sides = [tf.dynamic_partition(z, tf.cast(mask(), tf.int32), 2) for z, mask in ((x, first), (y, second))]
    return tf.stack([sides[0][1], sides[1][b.pick(0, 1, 1)]])


@idiom
def suppress_boxes(b):
    scores = b.floats(1)
    boxes = tf.tile(b.floats(1)[:, None], [1, 4])
    return tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, b.number(), b.pick(0.0, 0.5, 1.5)))


# Integers


@idiom
def arithmetic(b):
    x = b.integers()
    y = b.pick(b.number, b.number, b.integers, lambda: tf.range(b.size())[:, None])()
    operators = (tf.add, tf.subtract, tf.multiply, tf.math.floordiv, tf.math.floormod, tf.truncatediv, tf.truncatemod)
    return b.pick(*operators, tf.maximum, tf.minimum, tf.bitwise.bitwise_and)(*b.pick((x, y), (x, y), (y, x)))


@idiom
def limit(b):
    x, bound = b.integers(), b.number()
    test = b.pick(tf.less, tf.less_equal, tf.greater, tf.greater_equal, tf.equal, tf.not_equal)
    return b.pick(
        lambda: tf.clip_by_value(x, b.between(-1, 2), bound),
        lambda: b.pick(tf.abs, tf.negative, tf.nn.relu)(x),
        lambda: tf.where(test(x, bound), *b.pick((x, b.number()), (b.number(), x), (x + b.number(), x))),
        lambda: tf.cast(b.pick(tf.identity, tf.logical_not)(test(x, bound)), tf.int32),
        lambda: tf.cast(b.pick(tf.reduce_all, tf.reduce_any)(test(x, bound), b.pick(None, 0)), tf.int32),
        lambda: tf.cast(tf.cast(x, b.pick(tf.uint8, tf.int8, tf.int64, tf.float32)), tf.int32),
    )()


@idiom
def reduce(b):
    x = b.any()
    axis = b.axis(x)
    return b.pick(
        lambda: b.pick(tf.reduce_sum, tf.reduce_max, tf.reduce_min, tf.reduce_mean)(x, b.pick(axis, None)),
        lambda: tf.cumsum(x, axis, exclusive=b.pick(True, False), reverse=b.pick(True, False)),
        lambda: tf.argmin(x, axis, output_type=tf.int32),
    )()


@idiom
def search(b):
    return b.pick(
        lambda: tuple(tf.math.top_k(b.any(), b.number())),
        lambda: tuple(tf.unique_with_counts(b.any(1))),
        lambda: tf.searchsorted(tf.sort(b.floats(1)), b.floats(1)),
        lambda: tf.math.bincount(b.integers(1), minlength=b.number()),
        lambda: tf.boolean_mask(b.any(), b.floats(1) > 0),
        lambda: tf.sequence_mask(b.integers(1), b.pick(lambda: None, b.number)(), tf.int32),
        lambda: tf.random.uniform([b.number()], b.between(-1, 1), b.number(), tf.int32),
        lambda: tf.random.categorical(b.floats(2), b.number(), tf.int32),
    )()


@idiom
def gather(b):
    x = b.pick(b.any, lambda: tf.ones([b.between(1, 9), 2]))()
    return b.pick(
        lambda: tf.gather(x, b.integers(0, 1, 2), axis=b.axis(x)),
        lambda: tf.gather(x, b.integers()),
        lambda: tf.gather(b.any(2), b.integers(), batch_dims=1, axis=1),
        lambda: tf.gather_nd(x, tf.stack([b.integers(1) for _ in range(b.between(1, 2))], -1)),
        lambda: tf.gather_nd(x, tf.where(x > 0)),
        lambda: tf.one_hot(b.integers(), b.number()),
        lambda: tf.nn.sparse_softmax_cross_entropy_with_logits(b.integers(1), b.floats(2)),
    )()


@idiom
def scatter(b):
    ids = b.integers(1)
    updates = b.pick(lambda: tf.cast(ids, tf.float32), lambda: b.floats(1))()
    return b.pick(
        lambda: tf.scatter_nd(ids[:, None], updates, [b.number()]),
        lambda: tf.tensor_scatter_nd_update(b.floats(1), ids[:, None], updates),
        lambda: tf.math.unsorted_segment_sum(updates, ids, b.number()),
        lambda: tf.math.segment_sum(updates, ids),
        lambda: tf.sparse.segment_mean(b.floats(2), b.integers(1), ids),
        lambda: tf.dynamic_partition(updates, ids, 3),
        lambda: tf.dynamic_stitch([ids], [updates]),
    )()


# Sparse and ragged tensors


def _sparse(b):
    if b.pick(True, False):
        return tf.sparse.from_dense(b.floats(2))
    if b.pick(True, False):
        words = tf.compat.v1.string_split(b.input(tf.string, 1))
        return words.with_values(tf.cast(tf.strings.length(words.values), tf.float32))
    rows = tf.cast(b.integers(1), tf.int64)
    shape = tf.cast(tf.stack([b.number(), 2]), tf.int64)
    return tf.SparseTensor(tf.stack([rows, tf.zeros_like(rows)], 1), tf.cast(rows, tf.float32), shape)


@idiom
def sparse(b):
    x = _sparse(b)
    changed = b.pick(
        lambda: x,
        lambda: tf.sparse.reshape(x, [-1, b.number()]),
        lambda: tf.sparse.concat(b.pick(0, 1), [x, _sparse(b)]),
        lambda: tf.sparse.slice(x, [b.between(0, 2), 0], [2, b.between(0, 3)]),
        lambda: tf.sparse.fill_empty_rows(x, 0.0)[0],
        lambda: tf.sparse.transpose(x),
        lambda: tf.sparse.retain(x, x.values > 0),
    )()
    ids = changed.with_values(tf.cast(changed.values, tf.int64) % b.between(3, 5))
    return b.pick(
        lambda: tf.sparse.to_dense(changed),
        lambda: tf.sparse.reduce_sum(changed, b.pick(0, 1)),
        lambda: tf.sparse.sparse_dense_matmul(changed, b.floats(2)),
        lambda: tf.nn.safe_embedding_lookup_sparse(tf.ones([4, 2]), ids),
    )()


@idiom
def count_words(b):
    words = tf.strings.split(b.input(tf.string, 1))
    grams = b.pick(lambda: words, lambda: tf.strings.ngrams(words, b.pick(2, [1, 3])))()
    ids = tf.strings.to_hash_bucket_fast(grams, 5) - b.pick(0, 0, 1)
    return b.pick(lambda: tf.math.bincount(ids, minlength=5, maxlength=5, axis=-1), ids.to_tensor)()


@idiom
def positions_from_a_mask(b):
    mask = b.input(tf.int32, 2, b.pick("mask", "in"))
    positions = b.pick(
        lambda: tf.cumsum(mask, 1) * mask,
        lambda: tf.cumsum(mask, 1, exclusive=True),
        lambda: tf.reduce_sum(mask, 1) - b.pick(0, 1),
        lambda: tf.cast(tf.cast(mask, b.pick(tf.float32, tf.float16)), tf.int32),
    )()
    return tf.gather(b.floats(1), positions)


@idiom
def ragged(b):
    rows = b.pick(
        lambda: tf.RaggedTensor.from_row_lengths(b.any(1), b.integers(1), validate=b.pick(True, False)),
        lambda: tf.RaggedTensor.from_row_splits(b.any(1), b.integers(1), validate=False),
        lambda: tf.RaggedTensor.from_tensor(b.any(2), b.pick(lambda: None, lambda: b.integers(1))()),
        lambda: tf.strings.to_hash_bucket_fast(tf.strings.split(b.input(tf.string, 1)), 5),
        lambda: tf.ragged.range(b.integers(1)),
        lambda: tf.RaggedTensor.from_value_rowids(b.any(1), b.integers(1), b.number(), validate=False),
        lambda: tf.strings.unicode_decode(b.input(tf.string, 1), "UTF-8"),
    )()
    return b.pick(
        lambda: rows.to_tensor(),
        lambda: rows.to_tensor(-1, shape=[None, 3]),
        lambda: tf.reduce_sum(rows, 1),
        lambda: rows[:, :2].to_tensor(),
        lambda: rows.value_rowids(),
    )()


# Control flow


def _step(b):
    """A function of a tensor that keeps its rank. What it captures is made outside of the branch or the loop."""
    k = b.number()
    return b.pick(
        lambda x: x + 1,
        lambda x: x[1:],
        lambda x: x[::2],
        lambda x: x[:k],
        lambda x: x - x[k],
        lambda x: tf.concat([x, x[:1]], 0),
        lambda x: x[1:] + x[:-1],
        lambda x: tf.add(*tf.split(x, 2)),
    )


@idiom
def branch(b):
    x, then, otherwise = b.any(1, 2), _step(b), _step(b)
    test = b.pick(lambda: b.size() > b.number(), lambda: tf.equal(b.size() % 2, 0), lambda: tf.reduce_sum(x) > 0)()
    return tf.cond(test, lambda: then(x), lambda: otherwise(x))


@idiom
def assertion(b):
    x = b.integers()
    check = b.pick(tf.debugging.assert_less, tf.debugging.assert_greater_equal, tf.debugging.assert_equal)
    with tf.control_dependencies([check(b.pick(lambda: x, b.size)(), b.number())]):
        return tf.identity(x)


@idiom
def counted_loop(b):
    x, step, stop, stride = b.any(1, 2), _step(b), tf.minimum(b.number(), b.pick(3, 9)), b.pick(1, 1, 2)
    shapes = (tf.TensorShape([]), tf.TensorShape([None] * x.shape.rank))
    return tf.while_loop(lambda i, _: i < stop, lambda i, x: (i + stride, step(x)), (b.pick(0, 1), x), shapes)


@idiom
def indexing_loop(b):
    x, stop, start, stride = b.any(1), b.number(), b.between(0, 2), b.pick(1, 1, 2)
    index = b.pick(lambda i: i, lambda i: i + 1, lambda i: i - 1, lambda i: i // 2, lambda i: 2 * i, lambda i: i % 3)
    read = b.pick(lambda i: x[index(i)], lambda i: tf.gather(x, index(i)))
    test = b.pick(tf.less, tf.less_equal)
    state = (start, tf.zeros([], x.dtype))
    return tf.while_loop(lambda i, _: test(i, stop), lambda i, total: (i + stride, total + read(i)), state)


@idiom
def decoding_loop(b):
    """Tokens are fed back until a count is reached, or the data ends the loop sooner."""
    table, limit, shift = b.floats(2), b.number(), b.pick(0, 0, 1)
    follow = b.pick(lambda best, _: best + shift, tf.maximum, tf.add, lambda best, last: (best + last) % 3)
    goes_on = b.pick(lambda _: True, lambda tokens: tf.reduce_any(tokens != 1))

    def step(index, tokens, written):
        best = tf.argmax(tf.matmul(tf.gather(table, tokens), table, transpose_b=True), 1, output_type=tf.int32)
        return index + 1, follow(best, tokens), written.write(index, tokens)

    start = (0, b.integers(1), tf.TensorArray(tf.int32, 0, dynamic_size=True))
    _, tokens, written = tf.while_loop(lambda index, tokens, _: (index < limit) & goes_on(tokens), step, start)
    return tokens, written.stack()


@idiom
def shrinking_loop(b):
    x, least = b.any(1), b.between(1, 3)
    step = b.pick(lambda x: x[1:], lambda x: x[2:] + x[2], lambda x: x[::2], lambda x: tf.add(*tf.split(x, 2)))
    return tf.while_loop(lambda x: tf.size(x) > least, lambda x: [step(x)], [x], [tf.TensorShape([None])])


@idiom
def map_rows(b):
    x, step = b.any(2, 2, 3), _step(b)
    return b.pick(
        lambda: tf.map_fn(step, x),
        lambda: tf.map_fn(lambda pair: pair[0] + pair[1], (x, b.operand(x.dtype, (1,))), fn_output_signature=x.dtype),
        lambda: tf.map_fn(lambda row: row[row > 0], x, infer_shape=False),
        lambda: tf.scan(tf.add, x, reverse=b.pick(True, False)),
        lambda: tf.foldl(tf.add, x),
    )()


@idiom
def array_in_loop(b):
    x, stop = b.any(2), b.number()
    size = b.pick(lambda: stop, lambda: stop, b.number, lambda: 0, lambda: 1)()
    declared = b.pick(None, None, [None], [3])
    options = {
        "dynamic_size": b.pick(True, False, False),
        "infer_shape": b.pick(True, False),
        "element_shape": declared,
    }
    array = tf.TensorArray(x.dtype, size, **options)
    place = b.pick(lambda i: i, lambda i: i, lambda _: 0, lambda i: i + 1, lambda i: i // 2, lambda i: stop - 1 - i)
    item = b.pick(lambda i: x[i], lambda i: x[0], lambda i: x[0, :i])
    state = (b.pick(0, 0, 1), array)
    _, array = tf.while_loop(lambda i, _: i < stop, lambda i, array: (i + 1, array.write(place(i), item(i))), state)
    return _read(b, array)


@idiom
def array_of_rows(b):
    x = b.any(2)
    size = b.pick(lambda: tf.shape(x)[0], b.number)()
    array = tf.TensorArray(x.dtype, size, dynamic_size=b.pick(True, False), clear_after_read=b.pick(True, False))
    array = b.pick(
        lambda: array.unstack(x),
        lambda: array.scatter(tf.minimum(b.integers(1), size), x),  # it is assumed to leave no gap
        lambda: array.write(b.number(), x[0]).write(b.number(), x[-1]),
        lambda: array.unstack(x).write(b.number(), x[0]),
    )()
    return [_read(b, array) for _ in range(b.between(1, 2))]


def _read(b, array):
    return b.pick(
        array.stack, array.stack, array.concat, lambda: array.read(b.number()), lambda: array.gather(b.integers(1))
    )()

"""The tensors of a program that is being made up, from which each idiom takes its operands."""

from random import Random

import tensorflow as tf

_REUSE = 0.75


class Builder:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.inputs: list[tf.Tensor] = []
        self.names: dict[str, list[int | str]] = {}
        self.results: list[tf.Tensor] = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def between(self, least: int, greatest: int) -> int:
        return self.random.randint(least, greatest)

    def keep(self, results) -> None:
        for result in tf.nest.flatten(results):
            self.results.append(tf.identity(result, name="result"))

    def input(self, dtype: tf.DType, rank: int, stem: str = "in") -> tf.Tensor:
        dims = [self.pick("a", "b", "c", "a", "b", 1, 3, 4) for _ in range(rank)]
        declared = [dim if isinstance(dim, int) else None for dim in dims]
        tensor = tf.compat.v1.placeholder(dtype, declared, name=f"{stem}{len(self.inputs)}")
        self.inputs.append(tensor)
        self.names[tensor.name] = dims
        return tensor

    def operand(self, dtype: tf.DType, ranks: tuple[int, ...]) -> tf.Tensor:
        """Mostly the latest result that fits, so that idioms form chains."""
        for tensor in (*reversed(self.results), *self.inputs):
            if tensor.dtype == dtype and tensor.shape.rank in ranks and self.random.random() < _REUSE:
                return tensor
        return self.input(dtype, self.pick(*ranks))

    def floats(self, *ranks: int) -> tf.Tensor:
        return self.operand(tf.float32, ranks or (1, 2, 3))

    def any(self, *ranks: int) -> tf.Tensor:
        return self.floats(*ranks) if self.pick(True, False) else self.integers(*ranks)

    def image(self) -> tf.Tensor:
        x = self.floats(4) if self.pick(True, False) else self.floats(3)[..., None]
        return x if x.shape[-1] else tf.reduce_sum(x, -1, keepdims=True)

    def integers(self, *ranks: int) -> tf.Tensor:
        """An earlier result, an input, or one of the usual sources of indices."""
        ranks = ranks or (1, 2)
        if self.pick(True, False) or any(each.dtype == tf.int32 for each in self.results):
            return self.operand(tf.int32, ranks)
        rank = self.pick(*ranks)
        vector = self.pick(
            lambda: tf.range(self.size()),
            lambda: tf.range(self.between(-3, 3), self.size(), self.pick(1, 2, 3)),
            lambda: tf.range(self.size(), self.between(-2, 1), self.pick(-1, -2)),
            lambda: tf.argmax(self.floats(2), self.pick(0, 1), output_type=tf.int32),
            lambda: tf.cast(tf.where(self.floats(1) > 0)[:, 0], tf.int32),
            lambda: tf.cast(self.floats(1) > 0, tf.int32),
            lambda: tf.constant([self.between(-1, 4) for _ in range(self.between(1, 4))]),
            lambda: tf.fill([self.size()], self.number()),
        )()
        return vector[0] if rank == 0 else vector[(slice(None), *[None] * (rank - 1))]

    def axis(self, x: tf.Tensor) -> int:
        return self.random.randrange(-x.shape.rank, x.shape.rank)

    def size(self) -> tf.Tensor:
        x = self.floats()
        size = tf.shape(x)[self.axis(x)]
        return self.pick(lambda: size, lambda: size, lambda: size - self.between(-1, 2), lambda: size // 2)()

    def number(self) -> tf.Tensor | int:
        """A constant, a size, or a scalar that is fed or computed."""
        return self.pick(
            lambda: self.between(0, 4),
            lambda: self.between(-2, 6),
            self.size,
            self.size,
            lambda: self.operand(tf.int32, (0,)),
        )()

"""Where Keras 3 and ``tf_keras`` run a job differently."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import tensorflow as tf

from shapelint.fit.batches import Batches, Data
from shapelint.fit.call import keras_bases, package_of
from shapelint.formats.live.keras_models import is_keras_3, require_tensorflow_backend


class Dialect(ABC):
    converts_control_flow: bool
    """Whether AutoGraph is on in a step."""
    takes_lists_of_numbers: bool
    needs_every_class_weighed: bool

    def __init__(self, model: Any) -> None:
        self.model = model
        self._base = keras_bases(type(model))["Model"]

    @property
    def fit_signature(self) -> inspect.Signature:
        return inspect.signature(self._base.fit)  # type: ignore[attr-defined]

    @property
    def overrides_fit(self) -> bool:
        return type(self.model).fit is not self._base.fit  # type: ignore[attr-defined]

    @property
    def runs_eagerly(self) -> bool:
        return bool(self.model.run_eagerly or tf.config.functions_run_eagerly())

    @property
    def traces_real_batches(self) -> bool:
        """Whether a step is traced for the shapes of the batches that come, and not for those that are declared."""
        return self.runs_eagerly

    @abstractmethod
    def require_compiled(self) -> None: ...

    @abstractmethod
    def dataset(self, data: Data) -> Any:
        """The ``tf.data`` dataset that Keras builds from the data. Arrays are copied into it."""

    @abstractmethod
    def is_sequence(self, x: Any) -> bool: ...

    @abstractmethod
    def epoch_that_runs_out(self, batches: Batches, steps: int, count: int) -> int | None:
        """The first epoch, counted from 1, that would not get its ``steps`` from data of ``count`` batches."""

    def prepare(self, batch: Any) -> None:  # noqa: B027 (most have nothing to do)
        """What ``fit`` does with the specs of a batch before it traces a step."""

    @contextmanager
    def whole_tracebacks(self) -> Iterator[None]:
        """Turn off traceback filtering, since Keras's frames show which layer or loss raised an exception."""
        was_filtering = tf.debugging.is_traceback_filtering_enabled()
        tf.debugging.disable_traceback_filtering()
        try:
            yield
        finally:
            if was_filtering:
                tf.debugging.enable_traceback_filtering()

    def _module(self, name: str = "") -> ModuleType:
        return import_module(package_of(self._base) + name)


class Keras3(Dialect):
    converts_control_flow = False
    takes_lists_of_numbers = False
    needs_every_class_weighed = False

    @property
    def traces_real_batches(self) -> bool:
        return self.runs_eagerly or self.model.steps_per_execution == 1

    def require_compiled(self) -> None:
        self.model._assert_compile_called("fit")

    def dataset(self, data: Data) -> Any:
        adapter = self._module(".src.trainers.data_adapters").get_data_adapter(
            data.x, data.y, data.sample_weight, data.batch_size, data.steps, class_weight=data.class_weight
        )
        return adapter.get_tf_dataset()

    def is_sequence(self, x: Any) -> bool:
        return isinstance(x, self._module().utils.PyDataset)

    def epoch_that_runs_out(self, batches: Batches, steps: int, count: int) -> int | None:
        """An epoch goes on where the last one stopped, and starts anew only if that was at the very end."""
        return None if count % steps == 0 else count // steps + 1

    def prepare(self, batch: Any) -> None:
        if self.model._distribute_strategy is not None:
            with self.model.distribute_strategy.scope():
                self.model._symbolic_build(data_batch=batch)

    @contextmanager
    def whole_tracebacks(self) -> Iterator[None]:
        config = self._module().config
        was_filtering = config.is_traceback_filtering_enabled()
        config.disable_traceback_filtering()
        try:
            with super().whole_tracebacks():
                yield
        finally:
            if was_filtering:
                config.enable_traceback_filtering()


class Keras2(Dialect):
    converts_control_flow = True
    takes_lists_of_numbers = True
    needs_every_class_weighed = True

    def require_compiled(self) -> None:
        self.model._assert_compile_was_called()

    def dataset(self, data: Data) -> Any:
        handler = self._module(".src.engine.data_adapter").DataHandler(
            data.x, data.y, data.sample_weight, data.batch_size, data.steps,
            class_weight=data.class_weight, steps_per_execution=self.model._steps_per_execution, distribute=False,
        )  # fmt: skip
        return handler._dataset

    def is_sequence(self, x: Any) -> bool:
        return isinstance(x, self._module().utils.Sequence)

    def epoch_that_runs_out(self, batches: Batches, steps: int, count: int) -> int | None:
        """Arrays are repeated once for each epoch, and a Sequence starts anew. A dataset does so only at its end."""
        if batches.form == "arrays":
            return count * batches.data.epochs // steps + 1
        if batches.form == "sequence":
            return 1 if steps > count else None
        return None if steps == count else count // steps + 1


def dialect_of(model: Any) -> Dialect:
    require_tensorflow_backend(model)
    return Keras3(model) if is_keras_3(model) else Keras2(model)

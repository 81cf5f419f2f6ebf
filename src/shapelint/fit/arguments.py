"""From the arguments of ``fit`` to the data of training and of validation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapelint.fit.batches import Data
from shapelint.fit.call import Fit
from shapelint.fit.dialects import Dialect
from shapelint.fit.refusals import refusal, refusing

_COUNTS = ("batch_size", "validation_batch_size", "epochs", "initial_epoch")


def bind(call: Fit, dialect: Dialect) -> Mapping[str, Any]:
    """The arguments of ``fit`` by name, without any that only the model's own override of ``fit`` takes."""
    signature = dialect.fit_signature
    keywords = {name: each for name, each in call.kwargs.items() if name in signature.parameters}
    with refusing("fit does not take these arguments"):
        bound = signature.bind(call.model, *call.args, **(keywords if dialect.overrides_fit else call.kwargs))
    bound.apply_defaults()
    for name in _COUNTS:
        count = bound.arguments[name]
        if count is not None and (not hasattr(count, "__index__") or count < 0):
            raise refusal(f"{name} is {count!r}, and must be a whole number that is not negative")
    return bound.arguments


def stages(arguments: Mapping[str, Any]) -> list[Data]:
    """The data of training, and then that of validation if there is any."""
    training = Data(
        x=arguments["x"],
        y=arguments["y"],
        sample_weight=arguments["sample_weight"],
        class_weight=arguments["class_weight"],
        batch_size=arguments["batch_size"],
        steps=arguments["steps_per_epoch"],
        epochs=max(arguments["epochs"] - arguments["initial_epoch"], 1),
    )
    validation = training._replace(
        class_weight=None,
        batch_size=arguments["validation_batch_size"] or training.batch_size,
        steps=arguments["validation_steps"],
        epochs=1,
        is_validation=True,
    )
    held_out, split = arguments["validation_data"], arguments["validation_split"]
    if held_out is not None:
        x, y, weights = _unpacked(held_out)
        return [training, validation._replace(x=x, y=y, sample_weight=weights)]
    if split:
        return [training._replace(share=(0, 1.0 - split)), validation._replace(share=(1.0 - split, 1))]
    return [training]


def _unpacked(held_out: Any) -> tuple[Any, ...]:
    if not isinstance(held_out, tuple | list):
        return held_out, None, None
    if not 1 <= len(held_out) <= 3:
        raise refusal(f"validation_data has {len(held_out)} parts", "give (x, y) or (x, y, sample_weight)")
    return (*held_out, None, None)[:3]

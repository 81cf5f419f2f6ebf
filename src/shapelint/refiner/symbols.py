"""Names for the sizes that the user did not name."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Mapping

from shapelint.types import Dim, is_made_up, symbol

_FUNCTIONS = ("min", "max", "broadcast")


def is_valid_name(name: str) -> bool:
    """Whether a user may call a size ``name``: it must read back as a variable in a Python expression."""
    return name.isidentifier() and not keyword.iskeyword(name) and name not in _FUNCTIONS and not is_made_up(name)


class Symbols:
    def __init__(self, reserved: Iterable[str] = (), labels: Mapping[str, str] | None = None) -> None:
        self._labels = labels or {}
        self._taken = set(reserved)
        self.input_sizes: dict[tuple[str, int], str] = {}
        """The name of each unnamed input size, by tensor and axis."""
        self.count = 0
        """How many data-dependent sizes there are so far."""

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def input_size(self, tensor: str, axis: int) -> Dim:
        """The size that an input has along ``axis``, such as ``image_0``."""
        if (tensor, axis) not in self.input_sizes:
            stem = re.sub(r"\W+", "_", self._labels.get(tensor) or tensor, flags=re.ASCII).strip("_")
            name = f"{stem if stem[:1].isalpha() else 'input_' + stem}_{axis}"
            unique, copies = name, 1
            while unique in self._taken:
                copies += 1
                unique = f"{name}_{copies}"
            self._taken.add(unique)
            self.input_sizes[tensor, axis] = unique
        return symbol(self.input_sizes[tensor, axis])

    def fresh(self) -> Dim:
        """A new size that depends on data, such as ``_3``."""
        self.count += 1
        return symbol(f"_{self.count}")

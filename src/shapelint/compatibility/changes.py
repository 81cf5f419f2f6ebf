"""What differs between two versions of a model, as data."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from shapelint.diagnostics.plain import SCHEMA


class Impact(str, enum.Enum):
    BREAKING = "breaking"
    """Some request that fits the old contract no longer fits, or is answered differently."""
    WARNING = "warning"
    """That could be neither shown nor ruled out."""
    COMPATIBLE = "compatible"


@frozen
class Change:
    impact: Impact
    message: str
    signature: str | None = None
    """``None`` for a change to the model as a whole."""
    example: Mapping[str, list[int]] | None = None
    """The shapes of a request that shows a breaking change."""
    content: str | None = None
    """What that request must hold, where its shapes do not show the change."""

    @property
    def breaking(self) -> bool:
        return self.impact is Impact.BREAKING

    def to_dict(self) -> dict[str, Any]:
        return {
            "breaking": self.breaking,
            "impact": self.impact.value,
            "signature": self.signature,
            "message": self.message,
            "example": self.example,
            "content": self.content,
        }


@frozen
class Diff:
    changes: tuple[Change, ...]
    """Breaking ones, then warnings, then compatible ones."""

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "changes": [change.to_dict() for change in self.changes]}

    def __str__(self) -> str:
        """As ``diff`` prints it."""
        from shapelint.render import changes

        return str(changes.text([changes.Compared(None, self.to_dict()["changes"])])).rstrip("\n")

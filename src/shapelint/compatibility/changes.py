"""What differs between two versions of a model, as data."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from attrs import frozen

from shapelint.diagnostics.plain import SCHEMA


class Impact(str, enum.Enum):
    BREAKING = "breaking"
    """Some request that fits the old contract no longer fits, or is answered differently."""
    WARNING = "warning"
    """The change may be breaking, but that could be neither shown nor ruled out."""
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
    """The values that the example request needs, if its shapes alone do not show the change."""
    tags: tuple[str, ...] | None = None
    """The tags of its MetaGraph, in a model that has several."""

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
            "tags": None if self.tags is None else list(self.tags),
        }


@frozen
class NotCompared:
    """A part in which the versions may differ unnoticed."""

    part: str
    reason: str
    signature: str | None = None
    tags: tuple[str, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        tags = None if self.tags is None else list(self.tags)
        return {"part": self.part, "reason": self.reason, "signature": self.signature, "tags": tags}


Outcome: TypeAlias = Change | NotCompared


@frozen
class Diff:
    changes: tuple[Change, ...]
    """Breaking ones, then warnings, then compatible ones."""
    not_compared: tuple[NotCompared, ...] = ()

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Diff:
        found = list(outcomes)
        changes = [each for each in found if isinstance(each, Change)]
        changes.sort(key=lambda change: list(Impact).index(change.impact))
        return cls(tuple(changes), tuple(dict.fromkeys(each for each in found if isinstance(each, NotCompared))))

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "changes": [change.to_dict() for change in self.changes],
            "not_compared": [each.to_dict() for each in self.not_compared],
        }

    def __str__(self) -> str:
        """As ``diff`` prints it."""
        from shapelint.render import changes

        return str(changes.text([changes.Compared.of(None, self.to_dict())])).rstrip("\n")

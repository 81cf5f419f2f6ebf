"""Records with named fields, which are immutable by default.

``attrs`` and ``dataclasses`` would do, but importing either and generating the classes' methods took a fifth of a whole
``shapelint check`` on ResNet-50. A `NamedTuple` serves wherever it can; this is for the classes that have subclasses,
are generic, or must not act as tuples.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_: object) -> Callable[[type], type]:
        return lambda cls: cls


_Self = TypeVar("_Self", bound="Record")
_NO_DEFAULT = object()


class _Constructor:
    """What `inspect.signature` and ``help`` show of a record's class. It is worked out only when they ask."""

    def __get__(self, _: object, cls: type[Record]) -> object:
        from inspect import Parameter, Signature

        kind = Parameter.KEYWORD_ONLY if cls._is_kw_only else Parameter.POSITIONAL_OR_KEYWORD
        defaults = {name: Parameter.empty if name in cls._required else getattr(cls, name) for name in cls._fields}
        return Signature([Parameter(name, kind, default=default) for name, default in defaults.items()])


@dataclass_transform(frozen_default=True)
class Record:
    """Its fields are its annotated names, after those of its bases. One that has a value has that as its default."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _uncompared: ClassVar[tuple[str, ...]] = ()
    """The fields that equality, hashing and the ``repr`` pass over."""
    _required: ClassVar[frozenset[str]]
    _allowed: ClassVar[frozenset[str]]
    _key: ClassVar[Callable[[Any], object]]
    _is_kw_only: ClassVar[bool]
    __signature__: ClassVar[object] = _Constructor()

    def __init_subclass__(cls, *, eq: bool = True, frozen: bool = True, kw_only: bool = False) -> None:
        """Without ``eq``, a record equals only itself, and need not be ``frozen``."""
        super().__init_subclass__()
        if not frozen:
            cls.__setattr__ = object.__setattr__  # type: ignore[method-assign, assignment]
        own = [name for name, type in cls.__annotations__.items() if not str(type).startswith("ClassVar")]
        cls._fields = (*cls._fields, *own)
        cls._allowed = frozenset(cls._fields)
        for name in own:
            setattr(cls, name, getattr(cls, name, _NO_DEFAULT))
        cls._required = frozenset(name for name in cls._fields if getattr(cls, name) is _NO_DEFAULT)
        cls._is_kw_only = kw_only
        cls.__match_args__ = () if kw_only else cls._fields  # type: ignore[attr-defined, misc]
        cls._key = attrgetter(*(name for name in cls._fields if name not in cls._uncompared)) if eq else id

    def __init__(self, *values: object, **named: object) -> None:
        given = self.__dict__
        given.update(zip(self._fields, values), **named)
        if len(given) != len(values) + len(named) or not self._required <= given.keys() <= self._allowed:
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")

    def _replace(self: _Self, **changes: Any) -> _Self:
        """A copy with other values for some fields."""
        return type(self)(**self.__getstate__() | changes)

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __getstate__(self) -> dict[str, Any]:
        """The fields that were given, without what is cached."""
        return {name: value for name, value in self.__dict__.items() if name in self._allowed}

    def __eq__(self, other: object) -> bool:
        key = type(self)._key
        return type(other) is type(self) and key(self) == key(other)

    def __hash__(self) -> int:
        state = self.__dict__
        if "_hash" not in state:
            state["_hash"] = hash(type(self)._key(self))
        return int(state["_hash"])

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self._fields if name not in self._uncompared)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, *_: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    __delattr__ = __setattr__

"""Contracts as Markdown, for an API's documentation. Whatever comes from a graph stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from shapelint.render.contracts import Plain, alike, spell_reason, spell_type, spell_values
from shapelint.render.page import printable

_PLAIN_CODE = re.compile(r"(?!.*<[^ =])[^`|\\&]*[^`|\\& ]")
"""What reads the same in a code span wherever that stands, and could be no tag outside one."""
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
"""Also what a forge would make a link, a mention, an emoji or a formula of."""


def render(contracts: Mapping[str, Plain]) -> str:
    blocks = [block for keys in alike(contracts) for block in _section(keys, contracts[keys[0]])]
    return "\n\n".join(blocks) + "\n"


def _section(keys: Sequence[str], contract: Plain) -> Iterator[str]:
    inputs, outputs = contract["inputs"], contract["outputs"]
    yield f"## {', '.join(map(_code, keys))}"
    rows = (_row(name, each, not each.get("optional")) for name, each in inputs.items())
    yield _table(("Input", "Type", "Values", "Required"), rows) if inputs else "It takes no inputs."
    for name, tensor in inputs.items():
        if features := tensor.get("features"):
            yield f"Each element of {_code(name)} is a serialized `tf.Example`."
            rows = (_row(key, each, each["required"]) for key, each in features.items())
            yield _table(("Feature", "Type", "Values", "Required"), rows)
    if outputs:
        yield _table(("Output", "Type"), ((_code(name), _code(spell_type(each))) for name, each in outputs.items()))
    if any(isinstance(dim, str) for each in inputs.values() for dim in each["shape"] or ()):
        yield "A name in a shape stands for a size of 1 or more, which is the same throughout a request."
    if contract["conditions"]:
        yield "A request must meet these conditions:"
        yield "\n".join(f"- {_code(each)}" for each in contract["conditions"])
    if contract["unproved"]:
        yield "A request that fits may still fail here:"
        yield "\n".join(map(_unproved, contract["unproved"]))
    else:
        yield "Every request that fits is proved to run."


def _row(name: str, tensor: Plain, is_required: bool) -> tuple[str, ...]:
    return _code(name), _code(spell_type(tensor)), _text(spell_values(tensor) or "any"), "yes" if is_required else "no"


def _unproved(entry: Plain) -> str:
    place = "The model" if entry["node"] is None else _code(entry["node"])
    return f"- {place}: {_text(spell_reason(entry))}"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def _code(text: str) -> str:
    """A name that a code span cannot be trusted with has all its punctuation escaped."""
    text = printable(text)
    return f"`{text}`" if _PLAIN_CODE.fullmatch(text) else re.sub(r"[^\w]|_", _reference, text)


def _text(text: str) -> str:
    return _MARKUP.sub(_reference, printable(text))


def _reference(character: re.Match[str]) -> str:
    return f"&#{ord(character[0])};"

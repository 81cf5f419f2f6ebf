"""Contracts as Markdown, for an API's documentation. Whatever comes from a graph stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from shapelint.render.contracts import DEFAULT_RUNTIME, Plain, alike, spell_reason, spell_type, spell_values
from shapelint.render.page import printable

_PLAIN_CODE = re.compile(r"(?!.*<[^ =])[^`|\\&]*[^`|\\& ]")
"""Text that is safe in a code span anywhere, and that cannot be read as an HTML tag."""
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
"""Markdown's special characters, and what a site like GitHub turns into links, mentions, emoji or formulas."""


def render(contracts: Mapping[str, Plain]) -> str:
    blocks = [block for keys in alike(contracts) for block in _section(keys, contracts[keys[0]])]
    return "\n\n".join(blocks) + "\n"


def _section(keys: Sequence[str], contract: Plain) -> Iterator[str]:
    inputs, outputs = contract["inputs"], contract["outputs"]
    yield f"## {', '.join(map(_code, keys))}"
    if (runtime := contract.get("runtime", DEFAULT_RUNTIME)) != DEFAULT_RUNTIME:
        yield f"This holds for the runtime {_code(runtime)}."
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
    """``text`` as a code span, or with all its punctuation escaped if a code span would be unsafe."""
    text = printable(text)
    return f"`{text}`" if _PLAIN_CODE.fullmatch(text) else re.sub(r"[^\w]|_", _reference, text)


def _text(text: str) -> str:
    return _MARKUP.sub(_reference, printable(text))


def _reference(character: re.Match[str]) -> str:
    return f"&#{ord(character[0])};"

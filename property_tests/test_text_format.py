"""Our text parser against protobuf's own."""

import random
import re

from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st

from shapelint.formats.text import GraphParser
from shapelint.proto import message_class
from shapelint.proto.layout import layout_of

AWKWARD = "\"'\\{}<>#[]:,;\n\r\t\0\x7fé😀 ab/_0"
SCALARS = {
    "string": lambda r: "".join(r.choices(r.choice([AWKWARD, "ab"]), k=r.randrange(5))),
    "bytes": lambda r: r.choice([r.randbytes(r.randrange(6)), SCALARS["string"](r).encode()]),
    "bool": lambda r: r.random() < 0.5,
    "float": lambda r: r.choice([0.5, -3.0, 1e-7, 3e38, float("inf"), r.uniform(-9, 9)]),
    "double": lambda r: r.choice([1e-300, float("-inf"), r.uniform(-9, 9)]),
    "int32": lambda r: r.choice([-(2**31), 2**31 - 1, r.randint(-9, 300)]),
    "int64": lambda r: r.choice([-(2**63), 2**63 - 1, r.randint(-9, 300)]),
    "uint32": lambda r: r.getrandbits(32),
    "uint64": lambda r: r.getrandbits(64),
    "fixed64": lambda r: r.getrandbits(64),
}


def scalar(field, r):
    return r.choice(list(field.choices.values())) if field.type == "enum" else SCALARS[field.type](r)


def fill(message, layout, r, depth):
    """Set some of every kind of field that the descriptors have."""
    for field in layout.by_name.values():
        if r.random() < 0.3 or (field.type == "message" and not depth):
            continue
        target = getattr(message, field.name)
        for _ in range(r.randint(1, 2) if field.repeated else 1):
            if field.type != "message":
                target.append(scalar(field, r)) if field.repeated else setattr(message, field.name, scalar(field, r))
            elif not field.message.is_map_entry:
                fill(target.add() if field.repeated else target, field.message, r, r.randrange(depth // 2, depth))
            elif (value := field.message["value"]).type == "message":
                fill(target[scalar(field.message["key"], r)], value.message, r, r.randrange(depth))
            else:
                target[scalar(field.message["key"], r)] = scalar(value, r)


def respell(text, r):
    """The same message with other brackets, separators, comments, quotes and bases, given one field a line."""
    lines, closers = [], []
    for line in map(str.strip, text.split("\n")):
        if re.fullmatch(r"\w+ \{", line):
            opener, closer = r.choice(["{}", "{}", "<>"])
            closers.append(closer)
            lines.append(line[:-2] + r.choice([" ", "", ": ", " :"]) + opener)
            continue
        if line == "}":
            line = closers.pop()
        elif number := re.fullmatch(r"(i|size|producer): (-?\d+)", line):
            line = f"{number[1]}: {r.choice([str, hex, lambda n: oct(n).replace('o', '')])(int(number[2]))}"
        elif line.endswith('"'):
            line += r.choice(["", "", ' ""', " # }\n''"])
        lines.append(line + r.choice(["", "", ",", ";"]) if line else "")
    return "".join(line + r.choice(["\n", " ", "\r\n\t", ' # " {\n']) for line in lines)


@given(st.sampled_from(["GraphDef", "GraphDef", "MetaGraphDef", "SavedModel"]), st.integers())
def test_the_two_parsers_agree(kind, seed):
    r = random.Random(seed)
    message = message_class(kind)()
    fill(message, layout_of(kind), r, 6)
    plain = text_format.MessageToString(message, as_utf8=r.random() < 0.5)
    compact = text_format.MessageToString(message, as_one_line=True, use_short_repeated_primitives=True)
    for text in (plain, compact, respell(plain, r)):
        ours = message_class(kind).FromString(GraphParser(text.encode()).parse(kind))
        assert ours == text_format.Parse(text, message_class(kind)())

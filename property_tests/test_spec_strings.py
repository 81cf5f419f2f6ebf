"""Any spec string is either a declaration or refused as none."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from shapelint import DeclarationError, Registry
from shapelint.registry.spec import parse_attr, spell_attr

BASES = ["int", "float", "bool", "string", "type", "shape", "tensor", "func", "numbertype", "{float, half}", "{'a'}"]
WORDS = [
    *BASES,
    *["x", "N", "T", "Ref", "list", "DT_FLOAT", "true", "-1", "2", "1e99", "nan", "'a'", "dim", "size", "name", "é"],
    *":*(){}[],=>'\"\\# ",
    ">=",
]
NOISE = st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join)
ATTRS = NOISE | st.builds(
    "{}: {} {}".format,
    st.sampled_from("NT"),
    st.sampled_from(BASES) | st.sampled_from(BASES).map("list({})".format),
    st.just("") | NOISE | NOISE.map("= {}".format) | NOISE.map("= [{}]".format),
)


@given(st.lists(ATTRS, max_size=2), NOISE.map("x: {}".format) | st.sampled_from(["x: N * T", "x: Ref(T)", "x: half"]))
def test_only_declaration_errors_escape(attrs, arg):
    builder = Registry().op("Fuzzed").input(arg)
    with suppress(DeclarationError):
        for spec in attrs:
            builder.attr(spec)
        builder.build()


@given(ATTRS)
def test_what_is_read_can_be_written_and_read_again(spec):
    with suppress(DeclarationError):
        attr = parse_attr(spec)
        try:
            assert spell_attr(parse_attr(spell_attr(attr))) == spell_attr(attr)
        except DeclarationError as error:
            raise AssertionError(error) from error

"""The names in a pattern are held against its op's signature."""

import pytest

from shapelint.errors import DeclarationError
from shapelint.ops.common.patterns import matching, patterned
from shapelint.registry.built_in import resolve_names
from shapelint.registry.definition import Definition


@pytest.mark.parametrize(
    ("signature", "fault"),
    [
        ("rows_remapping[?] -> [?,?]", "it has no input 'rows_remapping'"),
        ("-> matrix", "it has no input 'matrix'"),
        ("num_rows[] -> []", "it has no input 'num_rows'"),
        ("row_remapping[@rows] -> [?,?]", "it has no attr 'rows'"),
        ("row_remapping[n] -> [n,m]", "no input gives the size 'm'"),
        ("-> [?,?] []", "it has 1 outputs, but there are patterns for 2"),
    ],
)
def test_a_signature_that_does_not_fit_its_op_is_refused(signature, fault):
    with pytest.raises(DeclarationError, match=fault):
        patterned({"LoadAndRemapMatrix": signature})


def test_a_rule_that_matches_an_input_which_its_op_lacks_is_refused():
    pattern = matching("pointz[n,d]")

    def rule(c, sizes=pattern):
        return None

    with pytest.raises(DeclarationError, match="has no input or attr 'pointz'"):
        resolve_names({Definition(rule): ["NearestNeighbors"]})

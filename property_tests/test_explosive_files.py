"""A file that is built to explode its reader meets a limit, and the message says which."""

import pytest

import shapelint
from shapelint.cli import main
from tests.compatibility.test_compare import kept, tensor
from tools import explosive_files as files


@pytest.mark.parametrize(
    ("write", "status", "words"),
    [
        (files.module_nested_regions, 0, "regions nest more than 32 deep"),
        (files.module_shared_operand, 0, "its types, names and constants come to more than"),
        (files.module_shared_axes, 0, "its types, names and constants come to more than"),
        (files.module_shared_target, 0, "its types, names and constants come to more than"),
        (files.module_shared_name, 0, "the name of a function is longer than"),
        (files.checkpoint_huge_shape, 2, "has 4 bytes, which do not make"),
        (files.checkpoint_huge_rank, 2, "more than 254 dimensions"),
        (files.checkpoint_countless_strings, 2, "do not make so many strings"),
        (files.checkpoint_shared_bytes, 2, "stored in the same bytes"),
        (files.checkpoint_packed_index, 2, "unpacks to more entries"),
        (files.request_deep, 2, "nested too deeply"),
        (files.request_many_names, 1, "the request has 299901 more faults"),
        (files.contract_product_of_sums, 2, "it is too large"),
        (files.contract_huge_cost, 0, "a formula is longer than"),
    ],
)
def test_the_limit_is_named(tmp_path, capsys, write, status, words):
    assert main([*map(str, write(tmp_path)), "--no-config"]) == status
    assert words in "".join(capsys.readouterr())


def test_a_request_that_is_too_large_is_not_parsed(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("shapelint.formats.json_document.MAX_BYTES", 2**20)
    assert main(list(map(str, files.request_long_number(tmp_path)))) == 2
    assert "no more than 1 MB" in capsys.readouterr().err


def test_rows_that_are_all_one_list_are_not_spelt_out():
    contract = shapelint.load_contracts(kept({"x": tensor("a", "b", "c")}))["serve"]
    (violation,) = contract.violations({"x": [[[0.0] * 10_000] * 10_000] * 10_000})
    assert "cannot be checked" in violation.message

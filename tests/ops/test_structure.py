"""Imports among the families of ops run one way."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import shapelint.ops

ROOT = Path(shapelint.ops.__file__).parent


def families_imported():
    imported = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        family = path.relative_to(ROOT).parts[0].removesuffix(".py")
        imported[family] |= set(re.findall(r"^from shapelint\.ops\.(\w+)", path.read_text("utf-8"), re.M)) - {family}
    return imported


def test_families_do_not_import_each_other_in_a_circle():
    order = list(TopologicalSorter(families_imported()).static_order())
    assert order.index("common") < order.index("math") < order.index("nn")


def test_what_is_common_imports_no_family():
    assert families_imported()["common"] == set()

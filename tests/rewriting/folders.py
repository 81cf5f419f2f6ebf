"""SavedModel folders whose files say which model they belong to."""

import os

from shapelint import ShapeRefiner
from tests.formats.samples import SAVED_MODEL, encoded, write

NEGATION = 'name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } }'
SHARD = "variables/variables.data-00000-of-00001"


def export(folder, mark="a", op="Relu"):
    write(folder / "saved_model.pb", encoded("SavedModel", SAVED_MODEL.replace("Relu", op)))
    for name in (SHARD, "variables/variables.index", "assets/words.txt", "fingerprint.pb"):
        write(folder / name, f"{name} of {mark}")
    return folder


def edited(source):
    refiner = ShapeRefiner(source)
    refiner.replace_node(NEGATION)
    return refiner


def content(path):
    """What a reader finds in a file or under a folder, through links. Hidden files are no part of a model."""
    if not path.is_dir():
        return path.read_bytes() if path.exists() else None
    return {name: content(path / name) for name in os.listdir(path) if not name.startswith(".")}


def without(files, *names):
    return {name: value for name, value in files.items() if name not in names}


def link_weights(work, prod):
    """``work`` gets a graph of its own, and has its weights only through links into ``prod``."""
    write(work / "saved_model.pb", (prod / "saved_model.pb").read_bytes())
    for name in ("variables", "assets"):
        (work / name).symlink_to(f"../{prod.name}/{name}")
    return work

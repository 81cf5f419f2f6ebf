"""Folders of models for the command line to find."""

from pathlib import Path

from tests.formats.samples import write
from tests.render.samples import GRAPH as BAD

GOOD = BAD.replace(b"size: 10", b"size: 64")
LABEL_MAP = 'item { id: 1 name: "hand" }\n'
CUSTOM = 'node { name: "mine" op: "Mine" }\n'
PLUGIN = "def register(registry):\n    registry.op('Mine').output('y: float')\n"


def saved_model(graph):
    return b'meta_graphs { meta_info_def { tags: "serve" } graph_def { %s } }' % graph


def lay(files):
    for name, content in files.items():
        write(Path(name), content)

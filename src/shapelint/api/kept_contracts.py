"""Reading the contracts in a kept file. This needs no graph and no ops, and executes nothing in the file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from shapelint.compatibility import interface, read_inventory
from shapelint.compatibility.interface import Interface
from shapelint.compatibility.kept import read_document
from shapelint.compatibility.reading import within
from shapelint.contracts import Contract, ContractInput, Feature, Unproved
from shapelint.errors import LoadError, UsageError
from shapelint.formats.loader import naming
from shapelint.types import UNKNOWN, DType, Shape, TensorType
from shapelint.types.limits import OPEN_RANGE

_FEATURE_DTYPES = ("string", "float32", "int64")


def load_contracts(source: str | os.PathLike[str] | Mapping[str, Any]) -> dict[str, Contract]:
    """The contract of each signature, as ``infer --format contract`` or ``--format json`` wrote them.

    Args:
        source: The file's path, or its parsed JSON.

    Raises:
        LoadError: It cannot be read, or is damaged.
    """
    if isinstance(source, Mapping):
        return _contracts_in(dict(source))
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"a kept contract is given as a path or as parsed JSON, not as a {type(source).__name__}")
    document = read_document(Path(source))
    with naming(Path(source)):
        return _contracts_in(document)


def _contracts_in(document: Any) -> dict[str, Contract]:
    served = read_inventory(document).meta_graphs[0]
    if document.get("contracts") is None:
        raise LoadError("this report has no contracts; write them with infer --format contract")
    contracts = {}
    for key, read in (served.contracts or {}).items():
        with within(f"not a valid contract: {key}"):
            contracts[key] = _contract(read, document["contracts"][key])
    return contracts


def _contract(read: Interface, plain: Mapping[str, Any]) -> Contract:
    """``plain`` is the validated JSON of ``read``. It has the conditions' original text, and the unnamed sizes."""
    return Contract(
        {name: _input(each, plain["inputs"][name]["shape"]) for name, each in read.inputs.items()},
        {name: TensorType(_dtype(each.dtype), each.shape) for name, each in read.outputs.items()},
        tuple(plain["conditions"]),
        tuple(Unproved(each.node, each.function, each.reason, each.remedy) for each in read.unproved),
        read.runtime or "tensorflow",
        not_understood=tuple(_unknown_keys(read)),
    )


def _input(read: interface.KeptInput, dims: list[object] | None) -> ContractInput:
    shape = read.shape
    if dims is not None:
        shape = Shape.of(UNKNOWN if plain is None else dim for dim, plain in zip(shape, dims))
    features = {key: _feature(key, each) for key, each in read.features.items()} or None
    return ContractInput(_dtype(read.dtype), shape, features=features, optional=read.optional, **_values(read.values))


def _feature(key: str, read: interface.KeptFeature) -> Feature:
    if read.dtype not in _FEATURE_DTYPES:
        raise LoadError(f"feature '{key}' has a dtype that no record holds")
    return Feature(DType.named(read.dtype), read.shape, read.required, **_values(read.values))


def _values(read: interface.KeptValues) -> dict[str, Any]:
    ends = None if read.range == OPEN_RANGE else read.range
    return {"range": ends, "ranges": read.ranges, "vocabulary": read.vocabulary}


def _dtype(name: str | None) -> DType | None:
    return None if name is None else DType.named(name)


def _unknown_keys(read: Interface) -> Iterator[str]:
    """The unknown keys that may restrict a request. Keys of outputs and of unproved nodes cannot."""
    yield from (f"the contract's key '{key}'" for key in read.unknown)
    for name, each in read.inputs.items():
        yield from (f"the key '{key}' of input '{name}'" for key in (*each.unknown, *each.values.unknown))
        for feature_name, feature in each.features.items():
            keys = (*feature.unknown, *feature.values.unknown)
            yield from (f"the key '{key}' of feature '{feature_name}'" for key in keys)

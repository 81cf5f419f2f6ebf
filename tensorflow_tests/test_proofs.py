"""A seeded sample of the attack on proofs, and faults that are planted to show that it finds them."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from attrs import evolve

from shapelint import DType, Registry
from tools.differential.cases import Array, Case
from tools.differential.oracle import Oracle
from tools.differential.proofs import running
from tools.differential.proofs.attack import Attack
from tools.differential.proofs.judging import claims_of

FLOAT32, INT32 = DType.named("float32"), DType.named("int32")
GATHER = Case(
    Registry().lookup("Gather"),
    {"Tparams": FLOAT32, "Tindices": INT32},
    (Array((3,), (0.5, 1.0, 2.0)), Array((2,), (0, 2))),
)
WITH_ONEDNN_KERNELS = "AvgPool BatchMatMulV2 ConcatV2 Conv2D DepthwiseConv2dNative MaxPool Softmax"
OTHERS = "ArgMax Cast EncodeJpeg FloorMod GatherNd GatherV2 Min Pad Range Reshape ResourceScatterAdd ScatterNd TopKV2"


@pytest.mark.parametrize(
    ("onednn", "ops"), [("1", f"{WITH_ONEDNN_KERNELS} {OTHERS}"), ("0", WITH_ONEDNN_KERNELS)], ids=["oneDNN", "plain"]
)
def test_a_sample_of_the_proofs_holds(onednn, ops):
    only = f"^({'|'.join(ops.split())})$"
    attack = subprocess.run(
        [sys.executable, "-m", "tools.differential.proofs", "--only", only, "--cases", "50"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"TF_ENABLE_ONEDNN_OPTS": onednn},
        capture_output=True,
        text=True,
    )
    assert attack.returncode == 0, attack.stdout + attack.stderr
    assert f"for {len(ops.split())} of {len(ops.split())} ops" in attack.stdout


@pytest.fixture(scope="module")
def oracle():
    with mock.patch.dict(os.environ):  # the oracle's settings must not reach the other tests
        oracle = Oracle(running.__name__)
        yield oracle
    oracle.close()


def attacked(oracle, case, change):
    """An attack on a proof whose contracts are changed."""

    def analyze(graph):
        claims = claims_of(graph)
        return claims and claims._replace(contract=change(claims.contract))

    attack = Attack(case.op, oracle, 0, analyze)
    attack.carry_out([case], [], 40)
    return attack


def one_index_too_many(contract):
    inputs = {
        name: evolve(each, range=each.range and (each.range[0], each.range[1] + 1))
        for name, each in contract.inputs.items()
    }
    return evolve(contract, inputs=inputs)


def test_a_range_that_is_too_generous_by_one_is_found(oracle):
    def bad_indices(change):
        return [each for each in attacked(oracle, GATHER, change).findings if "is not in [0, " in each.detail]

    assert bad_indices(one_index_too_many)
    assert not bad_indices(lambda contract: contract)


def test_a_proof_that_forgets_its_obligations_is_found(oracle):
    division = Case(Registry().lookup("FloorDiv"), {"T": INT32}, (Array((1,), (4,)), Array((1,), (2,))))
    attack = attacked(oracle, division, lambda contract: evolve(contract, unproved=()))
    assert any("division by zero" in each.detail for each in attack.findings)


def _abort(tf, *arguments):
    os.abort()


def test_a_kernel_that_kills_the_process_is_reported_and_survived(oracle, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(running, "_run", _abort)
        attack = attacked(oracle, GATHER, lambda contract: contract)
    assert {(each.kind, each.detail) for each in attack.findings} == {("kills the process", "SIGABRT")}
    assert attack.was_cut_short
    assert attacked(oracle, GATHER, lambda contract: contract).endings[running.Ending.RAN]

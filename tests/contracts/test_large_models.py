"""Models with many inputs or signatures, whose contracts share their work."""

from cProfile import Profile

import pytest

import shapelint
from shapelint.api.versions import document_of
from shapelint.contracts import conditions, obligations, proof
from shapelint.proto import message_class
from shapelint.refiner.budget import Budget
from shapelint.report.kept import computation, sizes
from shapelint.report.report import context_of, proof_of
from shapelint.types import region
from tests.graphs import Graph


def calls_of(monkeypatch, owner, name):
    """A list that gets the arguments of each call."""
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: calls.append(given) or function(*given, **named))
    return calls


def count_calls(work):
    with Profile() as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats())


def summed(count, stem="x"):
    g = Graph()
    total = g.placeholder(stem, [None, None])
    for index in range(count):
        total = g.op("AddV2", total, g.placeholder(f"{stem}{index}", [None, None]))
    return g


@pytest.mark.parametrize(("count", "walks"), [(200, 1), (260, 2), (900, 2)])
def test_one_more_walk_ties_all_the_inputs_that_a_broadcast_cannot_hold(monkeypatch, count, walks):
    walked = calls_of(monkeypatch, proof, "infer")
    found = summed(count).analyze().contracts["graph"].to_dict()
    assert {tuple(each["shape"]) for each in (found["inputs"] | found["outputs"]).values()} == {("batch", "x_1")}
    assert found["conditions"] == found["unproved"] == []
    assert len(walked) == walks


def test_a_proof_does_not_rest_on_the_types_of_a_scouting_walk():
    """The user's own names are never tied, but that walk takes their broadcast for one of them."""
    g = summed(260)
    g.op("AddV2", g.placeholder("a", [None]), g.placeholder("b", [None]), name="sum")
    contract = g.analyze(inputs={"a": ["m"], "b": ["n"]}).contracts["graph"]
    assert str(contract.outputs["sum:0"].shape) == "[broadcast(m, n)]"


def test_an_input_of_a_wide_broadcast_costs_no_more_than_one_of_a_narrow_one():
    summed(5).analyze().to_dict()
    narrow, wide = summed(25, "narrow"), summed(250, "wide")
    assert count_calls(lambda: wide.analyze().contracts) < 11 * count_calls(lambda: narrow.analyze().contracts)


def caches(extras):
    """Each cache, with the new keys and some extra ones, is as long as the mask."""
    g = Graph()
    new, mask = g.placeholder("new", [1, None]), g.placeholder("mask", [None, 1])
    for index, extra in enumerate(extras):
        parts = [g.placeholder(f"past{index}", [1, None]), new, g.placeholder(f"extra{index}", [1, extra])]
        g.op("MatMul", g.op("ConcatV2", parts, g.const(1)), mask)
    return g


def test_like_conditions_keep_their_own_sizes_and_share_a_search(monkeypatch):
    searched = calls_of(monkeypatch, conditions, "_shortest")
    compared = calls_of(monkeypatch, conditions, "_by_pattern")
    extras = [2] * 60 + [3]
    contract = caches(extras).analyze().contracts["graph"]
    assert len(searched) < 30
    assert max(len(related) for related, _ in compared) < 5

    def violations(wrong):
        request = {"new:0": [1, 4], "mask:0": [20, 1]}
        for index, extra in enumerate(extras):
            request |= {f"past{index}:0": [1, 16 - extra + (index == wrong)], f"extra{index}:0": [1, extra]}
        numbers = {"new_1": 4, "mask_0": 20}
        for name, shape in request.items():
            numbers |= dict(zip(map(str, contract.inputs[name].shape), shape))
        return [each for each in contract.conditions if not eval(each, {}, numbers)]

    assert violations(None) == []
    assert all(violations(index) for index in range(len(extras)))


def saved_model(g, signatures):
    saved = message_class("SavedModel")()
    meta = saved.meta_graphs.add()
    meta.meta_info_def.tags.append("serve")
    meta.graph_def.CopyFrom(g.proto)
    for key, (inputs, output) in signatures.items():
        for name in inputs:
            meta.signature_def[key].inputs[name].name = f"{name}:0"
        meta.signature_def[key].outputs["y"].name = f"{output}:0"
    return saved.SerializeToString()


def test_a_trunk_is_walked_once_for_all_its_signatures(monkeypatch):
    g = Graph()
    trunk = g.placeholder("x", [None, 8])
    for index in range(100):
        trunk = g.op("Relu", trunk, name=f"trunk{index}")
    for index in range(5):
        g.op("Mul", trunk, g.placeholder(f"scale{index}", []), name=f"head{index}")
    report = shapelint.analyze(saved_model(g, {f"s{i}": (["x", f"scale{i}"], f"head{i}") for i in range(5)}))
    walks = calls_of(monkeypatch, Budget, "__init__")
    assert {str(each.outputs["y"].shape) for each in report.contracts.values()} == {"[batch, 8]"}
    visits = sum(budget.spent for budget, *_ in walks)
    assert 100 < visits < 200


def demanding(layers, heads):
    """Each layer of the trunk needs one more row than the last, and an even number of elements."""
    g = Graph()
    trunk = g.op("Relu", g.placeholder("x", [None, None]))
    for index in range(layers):
        shape = g.op("Shape", trunk)
        pairs = g.op("Reshape", g.op("Neg", trunk), g.const([-1, 2]), name=f"pairs{index}")
        row = g.op("Slice", trunk, g.const([index, 0]), g.const([1, -1]), name=f"row{index}")
        trunk = g.op("AddV2", g.op("Reshape", pairs, shape), row)
    for index, head in enumerate(heads):
        g.op("Identity", head(g, trunk), name=f"head{index}")
    return saved_model(g, {f"s{index:02}": (["x"], f"head{index}") for index in range(len(heads))})


def negated(g, trunk):
    return g.op("Neg", trunk)


def reshaped_to(*shape):
    return lambda g, trunk: g.op("Reshape", trunk, g.const(list(shape)))


def test_further_signatures_do_not_discharge_what_follows_from_other_obligations(monkeypatch):
    looked_at = calls_of(monkeypatch, obligations, "_parts")
    counts = []
    for heads in (5, 15):
        contracts = shapelint.analyze(demanding(30, [negated] * heads)).contracts
        assert {each.conditions for each in contracts.values()} == {("batch >= 30", "(batch * x_1) % 2 == 0")}
        assert not any(each.unproved for each in contracts.values())
        counts.append(len(looked_at))
        looked_at.clear()
    assert counts[0] > 60
    assert counts[1] - counts[0] < 10 * 6


@pytest.mark.parametrize("head", [reshaped_to(-1, 3), reshaped_to(-1, 4), reshaped_to(40), reshaped_to(3, 3)])
def test_the_summary_of_a_trunk_gives_the_contract_that_all_its_obligations_do(head):
    """The last head needs an odd number of elements, so each layer of the trunk or else the head is unproved."""
    model = demanding(4, [negated] * 4 + [head])
    assert shapelint.analyze(model).contracts["s04"] == shapelint.analyze(model, signature="s04").contracts["s04"]


def test_a_trunk_that_the_heads_contradict_has_all_its_failing_nodes_unproved():
    """The trunk's three nodes need an even size, and one of them is the witness for all."""
    g = Graph()
    x = g.op("Neg", g.op("Relu", g.placeholder("x", [None])))
    rows = [g.op("Reshape", x, g.const([-1, width]), name=f"rows{width}") for width in (4, 8, 16)]
    trunk = g.op("AddN", [g.op("Sum", each, g.const([0, 1])) for each in rows])
    for index in range(5):
        odd = g.op("Reshape", g.op("Pad", x, g.const([[0, 1]])), g.const([-1, 2]))
        g.op("Mul", odd, trunk, name=f"head{index}")
    model = saved_model(g, {f"s{index}": (["x"], f"head{index}") for index in range(5)})
    for contract in shapelint.analyze(model).contracts.values():
        assert [each.node for each in contract.unproved][-3:] == ["rows4", "rows8", "rows16"]


@pytest.mark.parametrize("order", ["abcde", "edcba", "caebd"])
def test_a_contract_is_the_same_whichever_signatures_come_before_it(order):
    """They feed the trunk at different places and under different names, and its nodes ask for sizes and ranges."""
    g = Graph()
    rows = g.op("Gather", g.placeholder("table", [50, 4]), g.placeholder("ids", [None], "int32"), name="rows")
    pairs = g.op("Reshape", g.op("Relu", rows, name="middle"), g.const([-1, 8]), name="pairs")
    found = g.op("Where", g.op("Greater", pairs, g.const(0.0)), name="found")
    g.op("Reshape", found, g.const([3, 2]), name="three")
    g.op("AddV2", pairs, g.placeholder("bias", [None, 8]), name="biased")
    kinds = [
        (["table", "ids"], "pairs"),
        (["table", "ids"], "three"),
        (["middle"], "three"),
        (["table", "ids", "bias"], "biased"),
        (["table", "ids"], "rows"),
    ]
    model = saved_model(g, dict(zip(order, kinds)))
    together = shapelint.analyze(model).contracts
    for key, kind in zip(order, kinds):
        contract = together[key].to_dict()
        assert contract == shapelint.analyze(model, signature=key).contracts[key].to_dict()
        assert [each["node"] for each in contract["unproved"]] == ["three"] * (kind[1] == "three")
        assert bool(contract["conditions"]) == (kind[1] != "rows")


def unproved_nodes(model, **options):
    return {
        key: [each.node for each in contract.unproved]
        for key, contract in shapelint.analyze(model, **options).contracts.items()
    }


def headed(*heads, trunk_op="Neg"):
    g = Graph()
    trunk = g.op(trunk_op, g.op("Relu", g.placeholder("x", [None, 8])), name="trunk")
    for index, head in enumerate(heads):
        g.op(head, trunk, name=f"head{index}")
    return saved_model(g, {f"s{index}": (["x"], f"head{index}") for index in range(len(heads))})


@pytest.mark.parametrize("runtime", ["tensorflow", "serving", "xla", "tflite"])
def test_a_target_judges_the_proofs_of_all_signatures_at_once(monkeypatch, runtime):
    report = shapelint.analyze(headed(*["Tanh"] * 6), runtime=runtime)
    judged = calls_of(monkeypatch, type(context_of(report).target), "unknown_nodes")
    assert not any(each.unproved for each in report.contracts.values())
    assert len(judged) == 1


@pytest.mark.parametrize("runtime", ["xla", "tflite"])
def test_a_fault_that_is_reported_once_is_unproved_in_each_signature_that_has_it(runtime):
    found = unproved_nodes(headed("BesselJ0", "Tanh", "BesselJ0", "Tanh"), runtime=runtime)
    assert found == {"s0": ["head0"], "s1": [], "s2": ["head2"], "s3": []}
    found = unproved_nodes(headed(*["Tanh"] * 4, trunk_op="BesselJ0"), runtime=runtime)
    assert list(found.values()) == [["trunk"]] * 4


@pytest.mark.parametrize("runtime", ["xla", "tflite"])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_signature_that_feeds_the_middle_does_not_hide_the_trunk_from_the_target(runtime, order):
    g = Graph()
    middle = g.op("Relu", g.op("BesselJ0", g.placeholder("x", [None, 8]), name="trunk"), name="middle")
    g.op("Tanh", middle, name="head")
    model = saved_model(g, dict(zip(order, [(["x"], "head"), (["middle"], "head")])))
    assert unproved_nodes(model, runtime=runtime) == dict(zip(order, [["trunk"], []]))


def test_proofs_that_are_judged_together_do_not_mistake_one_data_size_for_another():
    """XLA knows the length of the range when it compiles, and not the number of true elements."""
    g = Graph()
    x = g.op("Relu", g.placeholder("x", [8]))
    limit = g.op("Cast", g.op("Sum", x, g.const(0)), DstT="int32")
    g.op("Range", g.const(0), limit, g.const(1), name="steps")
    g.op("Where", g.op("Greater", x, g.const(0.0)), name="found")
    model = saved_model(g, {"a": (["x"], "steps"), "b": (["x"], "found")})
    assert unproved_nodes(model, runtime="xla")["b"] == ["found"]


@pytest.mark.parametrize("head_length", [1, 300])
def test_signatures_share_a_table_of_results_and_keep_their_own(head_length):
    """A long head changes so much of the table that the next signature starts another."""
    g = Graph()
    trunk = g.op("Relu", g.placeholder("x", [None, 8]), name="trunk")
    for index in range(4):
        head = g.op("Tile", trunk, g.const([1, index + 1]))
        for step in range(head_length):
            head = g.op("Neg", head, name=f"head{index}_{step}")
    report = shapelint.analyze(saved_model(g, {f"s{i}": (["x"], f"head{i}_{head_length - 1}") for i in range(4)}))
    proofs = [proof_of(report, key) for key in sorted(report.contracts)]
    for index, each in enumerate(proofs):
        shapes = [str(each.inference.main.tensor((f"head{other}_0", 0)).shape) for other in range(4)]
        assert shapes == [f"[{'batch' if other == index else 'x_0'}, {8 * (other + 1)}]" for other in range(4)]
    assert len({id(each.inference.main.results.maps[-1]) for each in proofs[1:]}) == 1


def kept_contracts(source):
    return document_of(source, {}, shapelint.analyze(source))["contracts"]


def pairs(count):
    """Each input has a condition of its own."""
    g = Graph()
    for index in range(count):
        g.op("Reshape", g.placeholder(f"x{index}", [None]), g.const([-1, 2]))
    return g


@pytest.mark.parametrize("make", [pairs, lambda count: caches([2] * count)])
def test_keeping_a_contract_takes_no_search_of_all_its_sizes_for_each_condition(monkeypatch, make):
    searches = calls_of(monkeypatch, region, "_search")
    contract = kept_contracts(make(60).proto.SerializeToString())["graph"]
    assert len(contract["conditions"]) >= 60
    assert contract["precautions"] == []
    assert sum(len(names) for names, *_ in searches) < 10 * 60


def test_each_input_of_a_running_sum_may_be_broadcast_and_is_not_tried_at_each_step(monkeypatch):
    tried = calls_of(monkeypatch, sizes, "_holds")
    contract = kept_contracts(summed(30).proto.SerializeToString())["graph"]
    assert len(contract["broadcasts"]) == 2 * 31
    assert len(tried) < 30


def test_the_library_is_digested_once_for_all_signatures(monkeypatch):
    digested = calls_of(monkeypatch, computation, "_function_digests")
    contracts = kept_contracts(headed(*["Where"] * 3))
    assert len({each["computation"] for each in contracts.values()}) == 1
    assert len(digested) == 1

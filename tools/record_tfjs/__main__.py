"""The recording, an op at a time."""

import argparse
import re
import sys
from pathlib import Path

import attrs

from shapelint import Registry
from shapelint.formats.tfjs.dialect import own_ops
from shapelint.registry import OpDef, catalogue
from shapelint.targets.tfjs.recording import FILE, OpFacts, Recording, recording
from tools import record_tfjs
from tools.differential import scope
from tools.differential.cases import describe
from tools.differential.judging import plain
from tools.differential.oracle import Oracle
from tools.record_tfjs import reference
from tools.record_tfjs.learning import is_surprise, learn
from tools.record_tfjs.node_js import NodeJs
from tools.record_tfjs.search import Search
from tools.record_tfjs.trials import Outcome, Trial

_MAX_ROUNDS = 8
_OWN_OPS = {op.name: OpDef.from_proto(op) for op in own_ops().op}
_ALSO_TRIED = ("PlaceholderWithDefault", *_OWN_OPS)


def record(search: Search, count: int) -> OpFacts:
    trials = search.round(count)
    facts = learn(trials)
    for _ in range(_MAX_ROUNDS):
        fresh = search.round(count)
        is_settled = not any(is_surprise(trial, facts) for trial in fresh)
        trials += fresh
        facts = learn(trials)
        if is_settled:
            break
    else:
        facts.doubts = [frozenset()]
    agreed = sum(trial.outcome is Outcome.AGREED for trial in trials)
    print(f"{agreed} of {len(trials)} agreed")
    failed = [trial for trial in trials if is_surprise(trial, attrs.evolve(facts, doubts=[]))]
    for doubt in facts.doubts:
        _show(" and ".join(sorted(doubt)) or "any node", [each for each in failed if doubt <= each.features.certain])
        failed = [each for each in failed if not doubt <= each.features.certain]
    _show(
        "otherwise",
        [
            each
            for each in trials
            if each.outcome is not Outcome.AGREED and facts.unseen(each.features) and not each.departures
        ],
    )
    return facts


def check(search: Search, count: int, facts: OpFacts) -> int:
    """The number of new nodes that contradict the facts."""
    trials = search.round(count)
    surprises = [trial for trial in trials if is_surprise(trial, facts)]
    refused = {name for name, tally in facts.departures.items() if tally.always_throws}
    false_alarms = [trial for trial in trials if trial.departures & refused and trial.outcome is not Outcome.THREW]
    print(f"{len(trials)} tried")
    _show("vouched for", surprises)
    _show("false alarm", false_alarms)
    return len(surprises) + len(false_alarms)


def _show(title: str, trials: list[Trial]) -> None:
    if trials:
        trial = min(trials, key=lambda each: (each.is_empty, each.case.weight))
        print(f"  {title} ({len(trials)}): {trial.detail:.120}\n    {describe(trial.case, plain(trial.case)):.300}")


def _triable(name: str) -> OpDef | None:
    """The signature of an op that takes only tensors and can be run by itself."""
    op = _OWN_OPS.get(name) or Registry().lookup(name)
    return op if op and op.inputs and (name in _ALSO_TRIED or scope.device_for(op)) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=record_tfjs.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="the folder that has the node_modules")
    parser.add_argument("--only", default="", metavar="REGEX", help="the ops to try; the others keep their facts")
    parser.add_argument("--cases", type=int, default=100, help="how many nodes a round has")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--check", action="store_true", help="hold the recording against new nodes")
    options = parser.parse_args()

    tensorflow, tfjs = Oracle(reference.__name__), NodeJs(options.folder)
    kept = recording() if options.only or options.check else Recording(tfjs.version, {})
    if kept.version != tfjs.version:
        parser.error(f"the recording is of TF.js {kept.version}, not {tfjs.version}; record all ops anew")
    former = {line.split("\t")[1] for line in catalogue.read_lines("former_ops.tsv")}
    names = [name for name in sorted({*catalogue.lines(), *former, *_OWN_OPS}) if re.search(options.only, name)]
    ops, contradictions = dict(kept.ops), 0
    for name in filter(tfjs.has_op, names):
        ops[name] = OpFacts()
        if op := _triable(name):
            print(name, end=": ", flush=True)
            search = Search(op, options.seed, tensorflow, tfjs)
            if options.check:
                contradictions += check(search, options.cases, kept.ops[name])
            else:
                ops[name] = record(search, options.cases)
    tensorflow.close()
    tfjs.close()
    if options.check:
        print(f"{contradictions} nodes contradict the recording")
    else:
        catalogue.write_lines(FILE, Recording(tfjs.version, ops).lines())
        print(f"{len(ops)} ops of TF.js {tfjs.version}")
    return bool(contradictions)


if __name__ == "__main__":
    sys.exit(main())

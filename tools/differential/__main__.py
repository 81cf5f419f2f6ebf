"""The search, an op at a time, and its report. The exit status is 1 if anything was found."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path
from random import Random

from shapelint import Registry
from shapelint.registry import OpDef
from tools import differential
from tools.differential import corpus, scope
from tools.differential.cases import Blur, Case, Sight, build
from tools.differential.generation import Generator, is_modest
from tools.differential.judging import Finding, blurred, judge, plain
from tools.differential.oracle import Oracle, Output
from tools.differential.probing import probes, wording
from tools.differential.recording import Answer, shortened, write

_BLURS_PER_CASE = 3
_MAX_DEATHS_PER_OP = 3


class Search:
    """The cases of one op, and what they showed."""

    def __init__(self, op: OpDef, oracle: Oracle, seed: int) -> None:
        self._op = op
        self._oracle = oracle
        self._random = Random(f"{seed} {op.name}")
        self._sights = [Sight.HIDDEN, Sight.CONSTANT]  # for a few ops the importer insists on seeing the inputs
        self._deaths_before = oracle.deaths
        self._found = defaultdict(list)
        self.runnable: list[Case] = []

    @property
    def findings(self) -> list[Finding]:
        """The smallest case for each distinct finding."""
        return [min(findings)[1] for findings in self._found.values()]

    def explore(self, templates: list[corpus.Template], count: int) -> None:
        """Try ``count`` random cases."""
        random = self._random
        generator = Generator(self._op, random)
        for _ in range(count):
            if self.runnable and random.random() < 0.7:
                case = generator.mutant(random.choice(self.runnable))
            else:
                case = generator.accepted(templates)
            if not is_modest(case):
                continue
            ran = self._run(case)
            views = [blurred(case, random) for _ in range(1 if ran is None else _BLURS_PER_CASE)]
            views.append(plain(case))
            if ran is not None:
                self.runnable.append(case)
            for view in views:
                self._judge(case, view, ran)
            if self._is_too_deadly():
                break

    def probe(self) -> None:
        """Run the refused neighbours of a case that ran. Those that TensorFlow runs too are false alarms."""
        if typical := self._typical():
            for neighbour in probes(typical.case):
                if self._imports(neighbour):
                    self._judge(neighbour, plain(neighbour), self._run(neighbour))
                if self._is_too_deadly():
                    break

    def sample(self) -> list[Answer]:
        """A case that ran, and a neighbour of it that both shapelint and TensorFlow refuse."""
        if not (typical := self._typical()):
            return []
        neighbours = list(probes(typical.case))
        self._random.shuffle(neighbours)
        for neighbour in neighbours:
            deaths = self._oracle.deaths
            is_refused = not self._imports(neighbour) or self._run(neighbour) is None
            if is_refused and self._oracle.deaths == deaths:
                return [typical, Answer(neighbour, None)]
        return [typical]

    def _typical(self) -> Answer | None:
        """The first case that imports, runs and has no empty input, on which many kernels skip their checks."""
        for case in map(shortened, self.runnable):
            if all(array.elements for array in case.inputs) and self._imports(case):
                outputs = self._run(case)
                if outputs is not None:
                    return Answer(case, outputs)
        return None

    def _imports(self, case: Case) -> bool:
        return self._oracle.imports(_serialized(case, Sight.CONSTANT))

    def _run(self, case: Case) -> list[Output] | None:
        for sight in self._sights:
            ran = self._oracle.run(_serialized(case, sight), scope.device_for(self._op))
            if ran is not None:
                self._sights = [sight]
                return ran
        return None

    def _judge(self, case: Case, view: list[Blur], ran: list[Output] | None) -> None:
        if finding := judge(case, view, ran, self._oracle.imports):
            check = wording(finding.detail) if finding.kind == "false alarm" else ""
            self._found[finding.kind, check].append((case.weight, finding))

    def _is_too_deadly(self) -> bool:
        return self._oracle.deaths - self._deaths_before >= _MAX_DEATHS_PER_OP


def _serialized(case: Case, sight: Sight) -> bytes:
    graph, _ = build(case, plain(case, sight))
    return graph.proto.SerializeToString()


def main() -> int:
    parser = argparse.ArgumentParser(description=differential.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX", help="the ops to try")
    parser.add_argument("--cases", type=int, default=30, help="how many cases to try for each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--probe", action="store_true", help="run what shapelint refuses next to a working case")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write two answers for each shape function")
    options = parser.parse_args()

    registry, by_op, by_rule = Registry(), corpus.templates(), defaultdict(list)
    for name, templates in by_op.items():
        by_rule[registry.definition(name).shape] += templates
    ops = [registry.lookup(name) for name in registry.names() if re.search(options.only, name)]
    oracle, counts, kinds, samples = Oracle(), {}, Counter(), {}
    for op in filter(scope.device_for, ops):
        rule, search = registry.definition(op.name).shape, Search(op, oracle, options.seed)
        search.explore(by_op[op.name] * 3 + by_rule[rule], options.cases)
        if options.probe:
            search.probe()
        if options.record and not samples.get(rule):
            samples[rule] = search.sample()
        if search.findings:
            oracle.close()  # whatever memory the op's kernel spoilt must not count against the next op
        counts[op.name] = len(search.runnable)
        print(f"{op.name}: {counts[op.name]} ran", flush=True)
        for kind, detail, reproduction in search.findings:
            kinds[kind] += 1
            print(f"  {kind}: {detail}\n    {reproduction}", flush=True)
    oracle.close()
    if options.record:
        write(options.record, chain.from_iterable(samples.values()))
    exercised = sum(map(bool, counts.values()))
    print(
        f"{sum(counts.values())} cases ran, of {exercised} ops; {len(counts) - exercised} more ops had none that ran,"
    )
    print(f"and {len(ops) - len(counts)} are not tried. TensorFlow aborted or hung {oracle.deaths} times.")
    print("Found:", ", ".join(f"{count} {kind}" for kind, count in kinds.items()) or "nothing")
    return bool(kinds)


if __name__ == "__main__":
    sys.exit(main())

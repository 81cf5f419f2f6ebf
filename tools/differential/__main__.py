"""The search, an op at a time, and its report. The exit status is 1 if anything was found."""

import argparse
import re
import sys
from collections import Counter, defaultdict
from random import Random

from shapelint import Registry
from shapelint.registry import OpDef
from tools import differential
from tools.differential import corpus, scope
from tools.differential.cases import Case, Sight, build
from tools.differential.generation import Generator, is_modest
from tools.differential.judging import Finding, blurred, judge, plain
from tools.differential.oracle import Oracle

_BLURS_PER_CASE = 3
_TRIES_PER_CASE = 12
_MAX_DEATHS_PER_OP = 3


def _new_case(generator: Generator, templates: list[corpus.Template], random: Random) -> Case:
    """A case that shapelint accepts, if a few tries find one. Mutants, which are not vetted, find the false alarms."""
    repaired = None
    for _ in range(_TRIES_PER_CASE):
        if repaired:
            case = repaired
        elif templates and random.random() < 0.7:
            case = generator.from_template(random.choice(templates))
        else:
            case = generator.from_signature()
        if not is_modest(case):
            break
        report = build(case, plain(case))[0].analyze()
        if report.ok:
            break
        repaired = generator.repaired(case, report.diagnostics[0].message)
    return case


def search(
    op: OpDef, templates: list[corpus.Template], oracle: Oracle, count: int, seed: int
) -> tuple[int, list[Finding]]:
    """How many of ``count`` cases ran, and the smallest case for each distinct finding."""
    random = Random(f"{seed} {op.name}")
    generator, device, deaths = Generator(op, random), scope.device_for(op), oracle.deaths
    runnable, found = [], defaultdict(list)
    sights = [Sight.HIDDEN, Sight.CONSTANT]  # for a few ops the importer insists on seeing the inputs
    for _ in range(count):
        mutates = runnable and random.random() < 0.7
        case = generator.mutant(random.choice(runnable)) if mutates else _new_case(generator, templates, random)
        if not is_modest(case):
            continue
        for sight in sights:
            if (ran := oracle.run(build(case, plain(case, sight))[0].proto.SerializeToString(), device)) is not None:
                sights = [sight]
                break
        views = [blurred(case, random) for _ in range(1 if ran is None else _BLURS_PER_CASE)]
        if ran is not None:
            runnable.append(case)
            views.append(plain(case))
        for view in views:
            if finding := judge(case, view, ran, oracle.imports):
                wording = re.sub(r"\[.*?\]|\S*\d\S*", "", finding.detail) if finding.kind == "false alarm" else ""
                found[finding.kind, wording].append((case.weight, finding))
        if oracle.deaths - deaths >= _MAX_DEATHS_PER_OP:
            break
    if found:
        oracle.close()  # whatever memory the op's kernel spoilt must not count against the next op
    return len(runnable), [min(findings)[1] for findings in found.values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=differential.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX", help="the ops to try")
    parser.add_argument("--cases", type=int, default=30, help="how many cases to try for each op")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    registry, by_op, by_rule = Registry(), corpus.templates(), defaultdict(list)
    for name, templates in by_op.items():
        by_rule[registry.rule(name)] += templates
    ops = [registry.lookup(name) for name in registry.names() if re.search(options.only, name)]
    oracle, counts, kinds = Oracle(), {}, Counter()
    for op in filter(scope.device_for, ops):
        templates = by_op[op.name] * 3 + by_rule[registry.rule(op.name)]
        counts[op.name], findings = search(op, templates, oracle, options.cases, options.seed)
        print(f"{op.name}: {counts[op.name]} ran", flush=True)
        for kind, detail, reproduction in findings:
            kinds[kind] += 1
            print(f"  {kind}: {detail}\n    {reproduction}", flush=True)
    oracle.close()
    exercised = sum(map(bool, counts.values()))
    print(
        f"{sum(counts.values())} cases ran, of {exercised} ops; {len(counts) - exercised} more ops had none that ran,"
    )
    print(f"and {len(ops) - len(counts)} are not tried. TensorFlow aborted or hung {oracle.deaths} times.")
    print("Found:", ", ".join(f"{count} {kind}" for kind, count in kinds.items()) or "nothing")
    return bool(kinds)


if __name__ == "__main__":
    sys.exit(main())

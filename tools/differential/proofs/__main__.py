"""The attack, an op at a time, and its report."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from shapelint import Registry
from shapelint.registry import Proof
from tools.differential import corpus, proofs, scope
from tools.differential.cases import Case
from tools.differential.oracle import Oracle
from tools.differential.proofs import running
from tools.differential.proofs.attack import Attack
from tools.differential.proofs.summary import grouped, listed
from tools.differential.recording import decode

_ANSWERS = Path(__file__).resolve().parents[3] / "tests" / "tools" / "answers.jsonl"


def has_proof(op: str) -> bool:
    definition = Registry().definition(op)
    return definition is not None and isinstance(definition.proof, Proof)


def _recorded_cases() -> dict[str, list[Case]]:
    """By op, those that ran."""
    cases = defaultdict(list)
    for case, outputs in map(decode, _ANSWERS.read_text().splitlines()):
        if outputs is not None:
            cases[case.op.name].append(case)
    return cases


def _attacks(ops: list[str], seed: int, count: int | None) -> Iterator[tuple[str, Attack]]:
    registry, recorded, by_op, by_rule = Registry(), _recorded_cases(), corpus.templates(), defaultdict(list)
    for op, templates in by_op.items():
        by_rule[registry.definition(op).shape] += templates
    with closing(Oracle(running.__name__)) as oracle:
        for op in ops:
            attack = Attack(registry.lookup(op), oracle, seed)
            attack.carry_out(recorded[op], by_op[op] * 3 + by_rule[registry.definition(op).shape], count)
            if attack.findings:
                oracle.close()  # whatever memory the op's kernel spoilt must not count against the next op
            yield op, attack


def main() -> int:
    parser = argparse.ArgumentParser(description=proofs.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", type=re.compile, metavar="REGEX", help="the ops to attack")
    parser.add_argument("--cases", type=int, help="how many variations to try for each op (default: all, twice)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    registry = Registry()
    chosen = [op for op in registry.names() if options.only.search(op) and has_proof(op)]
    if not chosen:
        parser.error(f"no op that has a proof matches {options.only.pattern!r}")
    in_scope = [op for op in chosen if scope.device_for(registry.lookup(op))]
    attacks: dict[str, Attack] = {}
    with suppress(KeyboardInterrupt):  # a long run that is stopped still tells what it has found
        attacks.update(_attacks(in_scope, options.seed, options.cases))

    findings = {op: attack.findings for op, attack in attacks.items() if attack.findings}
    for paragraph in grouped(findings):
        print(paragraph, end="\n\n")
    ran = {op: attack.endings[running.Ending.RAN] for op, attack in attacks.items()}
    lists = {
        "NOT TESTED, since they need more than tensors and variables": [op for op in chosen if op not in in_scope],
        "NOT TESTED, since the run was interrupted": in_scope[len(attacks) :],
        "NOT TESTED, since no proved request ran": [op for op in attacks if not ran[op]],
        "Cut short, since TensorFlow hung or kept dying": [op for op in attacks if attacks[op].was_cut_short],
        "With findings": list(findings),
    }
    for heading, ops in lists.items():
        if ops:
            print(listed(heading, ops))
    tested = sum(map(bool, ran.values()))
    print(f"{sum(ran.values())} proved requests ran, for {tested} of {len(chosen)} ops; {len(findings)} have findings.")
    return 1 if findings else 0 if tested and len(attacks) == len(in_scope) else 2


if __name__ == "__main__":
    sys.exit(main())

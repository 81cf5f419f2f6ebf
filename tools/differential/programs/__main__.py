"""The command line."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random

import shapelint
from tools.differential import programs
from tools.differential.claims import fits
from tools.differential.oracle import Oracle
from tools.differential.programs import running
from tools.differential.programs.clients import client_requests
from tools.differential.programs.judging import judge, stops_at_unproved
from tools.differential.programs.requests import draw_requests


def main() -> int:
    parser = argparse.ArgumentParser(description=programs.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--programs", type=int, default=100, help="how many programs to make up")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--only", default="", help="a regular expression that each program's last idiom must match")
    parser.add_argument("--keep", type=Path, help="a directory for the graphs that have findings")
    options = parser.parse_args()

    oracle, counts = Oracle(), Counter[str]()
    for seed in range(options.seed, options.seed + options.programs):
        if program := oracle.ask(running.make, seed, options.only):
            findings = _try(program, seed, oracle, counts)
            for kind, detail in findings.items():
                print(f"{kind}: seed {seed} ({' '.join(program.idioms)}): {detail}", flush=True)
            if findings and options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.pb").write_bytes(program.graph)
            counts["findings"] += len(findings)
    oracle.close()
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return 1 if counts["findings"] else 0


def _try(program: running.Program, seed: int, oracle: Oracle, counts: Counter[str]) -> dict[str, str]:
    """The first finding of each kind."""
    try:
        report = shapelint.analyze(program.graph, inputs=program.names, outputs=program.outputs)
        contract = report.contracts["graph"]
    except Exception as error:
        return {"crash": repr(error)}
    counts.update({"programs": 1, "proved": int(not contract.unproved)})
    findings: dict[str, str] = {}
    requests = draw_requests(program, contract, Random(seed))
    for do_fit in (True, False):  # apart, since a kernel that aborts takes all the runs with it
        group = [request for request in requests if (fits(contract, request) is not None) == do_fit]
        runs = oracle.ask(running.run, program, group) if group else []
        if runs is None and do_fit and not contract.unproved:
            findings["broken promise"] = f"TensorFlow aborted or hung on one of {group}"
        for request, run in zip(group, runs or ()):
            counts.update({"runs": 1, "that fail": bool(run.failure), "that fit": do_fit})
            for kind, detail in judge(report, request, run):
                findings.setdefault(kind, f"{detail}; the request was {request}")
    return _try_as_client(program, contract, Random(seed), oracle, counts) | findings


def _try_as_client(
    program: running.Program, contract: shapelint.Contract, random: Random, oracle: Oracle, counts: Counter[str]
) -> dict[str, str]:
    """An example must run, and so must a request without violations. The others are sent to count those that do."""
    sent = list(client_requests(contract, random))
    counts["without an example"] += not sent
    findings: dict[str, str] = {}
    for passes in (True, False):
        group = [each for each in sent if each.passes == passes]
        runs = oracle.ask(running.send, program, [each.values for each in group]) if group else []
        if runs is None and passes and not contract.unproved:
            findings["passed and failed"] = "TensorFlow aborted or hung"
        for request, run in zip(group, runs or ()):
            kind = "examples" if request.is_example else "passed" if passes else "refused"
            kind += " of unproved programs" if contract.unproved else ""
            counts.update({kind: 1, f"{kind} that ran": not run.failure})
            if passes and run.failure and not stops_at_unproved(contract, run):
                findings.setdefault("passed and failed", f"'{run.failed_node}': {run.failure}; with {request.values}")
    return findings


if __name__ == "__main__":
    sys.exit(main())

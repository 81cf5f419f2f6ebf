"""Record what TensorFlow Lite's converter and interpreter make of each op, for `shapelint.targets.lite.table`.

Run it on Linux with the newest TensorFlow, as ``python -m tools.record_lite``. The converter's log goes to stderr.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import tensorflow as tf

from shapelint.registry import catalogue
from shapelint.targets.lite import table
from tools.lite import batches, oracle, probes, scenarios
from tools.lite.batches import Observation
from tools.lite.induction import record_of

_OPS_AT_ONCE = 60
"""The file is written after this many, so that a run that is cut short can go on with ``--only``."""


def probe(ops: Sequence[str], child: oracle.Child) -> list[Observation]:
    first = list(batches.observe([each for op in ops for each in probes.first_probes(op)], child))
    converting = sorted({each.op for each in first if not each.verdict.fate.is_refusal and not each.is_foldable})
    return [*first, *batches.observe([each for op in converting for each in probes.further_probes(op)], child)]


def play(wanted: re.Pattern[str], child: oracle.Child) -> list[Observation]:
    """One scenario tells of several ops, so all are played if one of their subjects is wanted."""
    if not any(wanted.search(scenario.subject) for scenario in scenarios.SCENARIOS):
        return []
    played = (child.call(scenarios.observe, position) for position in range(len(scenarios.SCENARIOS)))
    return [each for observations in played for each in observations or ()]


def write(observations: Sequence[Observation]) -> None:
    by_op = defaultdict(list)
    for observation in observations:
        by_op[observation.op].append(observation)
    kept = [line for line in catalogue.read_lines(table.FILE)[1:] if line.partition("\t")[0] not in by_op]
    fresh = [table.format_line(op, record_of(each)) for op, each in by_op.items()]
    catalogue.write_lines(table.FILE, [tf.__version__, *sorted(kept + fresh)])
    fates = Counter(each.verdict.fate.value for each in observations)
    print(f"{len(fresh)} ops up to {max(by_op, default='')}: {dict(fates)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="record these ops anew, and keep the other lines")
    wanted, child = re.compile(parser.parse_args().only), oracle.Child()

    ops = probes.probed_ops()
    played = play(wanted, child)
    write([each for each in played if each.op not in ops])
    ops = list(filter(wanted.search, ops))
    for start in range(0, len(ops), _OPS_AT_ONCE):
        some = ops[start : start + _OPS_AT_ONCE]
        write([*probe(some, child), *(each for each in played if each.op in some)])


if __name__ == "__main__":
    main()

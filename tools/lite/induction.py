"""From the observations of one op to its record: the shortest conditions that tell its fates apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import combinations
from operator import and_

from shapelint.targets.lite.facets import Facets
from shapelint.targets.lite.table import Choices, Fate, FateRule, OpRecord
from tools.lite.batches import Observation

_Condition = tuple[str, str]


def record_of(observations: Sequence[Observation]) -> OpRecord:
    folded = [each for each in observations if each.is_foldable]
    rows = [each for each in observations if not each.is_foldable] or folded
    refused = [each for each in rows if each.verdict.fate.is_refusal]
    converted = [each for each in rows if not each.verdict.fate.is_refusal]
    stopped = [each for each in converted if each.verdict.fate is Fate.STOPS]
    ran = [each for each in converted if each.verdict.fate is Fate.RUNS]
    rules = [*_merged(_rules(refused, converted)), *_merged(_rules(stopped, ran))]
    folds = not folded or not all(each.verdict.fate.is_refusal for each in folded)
    return OpRecord(_values(each.facets for each in rows), _values(each.facets for each in ran), tuple(rules), folds)


def _values(all_facets: Iterable[Facets]) -> Choices:
    values = defaultdict(set)
    for facets in all_facets:
        for name, value in facets.items():
            values[name].add(value)
    return {name: frozenset(each) for name, each in values.items()}


def _rules(bad: Sequence[Observation], good: Sequence[Observation]) -> Iterable[FateRule]:
    """Rules that cover all of ``bad``, and none of ``good`` but those that have the very facets of a bad one."""
    rows = [*bad, *good]
    meeting: dict[_Condition, int] = defaultdict(int)
    """The rows that meet each condition, as the bits of a number."""
    for position, row in enumerate(rows):
        for condition in row.facets.items():
            meeting[condition] |= 1 << position
    everything, covered = (1 << len(rows)) - 1, 0
    all_bad = (1 << len(bad)) - 1

    def matches(conditions: Iterable[_Condition]) -> int:
        return reduce(and_, (meeting[each] for each in conditions), everything)

    for position, row in enumerate(bad):
        if covered >> position & 1:
            continue
        twins = matches(row.facets.items()) & ~all_bad
        for length in range(len(row.facets) + 1):
            fitting = [each for each in combinations(row.facets.items(), length) if matches(each) & ~all_bad == twins]
            if fitting:
                break
        best = max(fitting, key=lambda conditions: matches(conditions).bit_count())
        covered |= matches(best) if not twins else matches(row.facets.items())
        verdicts = [each.verdict for index, each in enumerate(bad) if matches(best) >> index & 1]
        usual = max(dict.fromkeys(verdicts), key=verdicts.count)
        yield FateRule(usual.fate, not twins, usual.lacking, {name: frozenset([value]) for name, value in best})


def _merged(rules: Iterable[FateRule]) -> list[FateRule]:
    """With the rules that differ in the values of only one facet made into one, and the surest and simplest first."""
    merged: list[FateRule] = []
    for rule in rules:
        for position, other in enumerate(merged):
            if other[:3] == rule[:3] and other.conditions.keys() == rule.conditions.keys():
                differing = [name for name in rule.conditions if rule.conditions[name] != other.conditions[name]]
                if len(differing) <= 1:
                    both = {name: values | other.conditions[name] for name, values in rule.conditions.items()}
                    merged[position] = rule._replace(conditions=both)
                    break
        else:
            merged.append(rule)
    return sorted(merged, key=lambda rule: (not rule.is_consistent, len(rule.conditions)))

"""From an op's trials to its facts."""

from collections import Counter
from itertools import combinations

from shapelint.targets.tfjs.features import EMPTY
from shapelint.targets.tfjs.recording import OpFacts, TrialTally
from tools.record_tfjs.trials import Outcome, Trial

_MAX_FEATURES_PER_DOUBT = 2
_FEWEST_FOR_A_CONJUNCTION = 4
_MAX_DOUBTS = 4
"""More are a sign that the features miss the cause, so that the whole op is in doubt."""
_RARE_DTYPES = ("int8", "uint8", "float16", "complex64", "string")


def learn(trials: list[Trial]) -> OpFacts:
    """Facts that vouch for no trial that disagreed."""
    facts = OpFacts(departures=_tallies(trials))
    ordinary = [trial for trial in trials if not _departs(trial, facts)]
    successes = [trial for trial in ordinary if trial.outcome is Outcome.AGREED]
    facts.agrees = frozenset().union(*map(_shown_by, successes))
    unexplained = [trial.features.certain for trial in ordinary if is_surprise(trial, facts)]
    facts.doubts = _cover(unexplained, [trial.features.certain for trial in successes if _is_usual(trial)])
    if len(facts.doubts) > _MAX_DOUBTS:
        facts.doubts = [frozenset()]
    return facts


def is_surprise(trial: Trial, facts: OpFacts) -> bool:
    """Whether the facts vouch for a node that disagreed."""
    if trial.outcome is Outcome.AGREED or not facts.agrees or _departs(trial, facts):
        return False
    return not facts.unseen(trial.features) and facts.doubt_about(trial.features) is None


def _shown_by(success: Trial) -> set[str]:
    """An empty result speaks only for empty tensors."""
    return {feature for feature in success.features.certain if not success.is_empty or feature.startswith(EMPTY)}


def _is_usual(trial: Trial) -> bool:
    """Whether models have such nodes, so that it is a loss to leave them unproved."""
    return not trial.is_empty and not any(map(_names_a_rare_dtype, trial.features.certain))


def _names_a_rare_dtype(feature: str) -> bool:
    return feature.partition("=")[2] in _RARE_DTYPES


def _departs(trial: Trial, facts: OpFacts) -> bool:
    return any(not facts.clears(name) for name in trial.departures)


def _tallies(trials: list[Trial]) -> dict[str, TrialTally]:
    """A failure counts only if no other departure could be its cause, and a success only if no tensor is empty."""
    counts: dict[str, Counter] = {}
    for trial in trials:
        has_elements = not any(feature.startswith(EMPTY) for feature in trial.features.certain)
        is_telling = has_elements if trial.outcome is Outcome.AGREED else len(trial.departures) == 1
        if is_telling:
            for name in trial.departures:
                counts.setdefault(name, Counter())[trial.outcome] += 1
    return {name: TrialTally(*(count[outcome] for outcome in Outcome)) for name, count in counts.items()}


def _cover(failed: list[frozenset[str]], agreed: list[frozenset[str]]) -> list[frozenset[str]]:
    """A greedy set cover of the failed nodes, by the conjunctions that take in the fewest agreeing ones for each."""
    failures, successes = _members(failed), _members(agreed)
    sizes = range(_MAX_FEATURES_PER_DOUBT + 1)
    candidates = {doubt for features in set(failed) for size in sizes for doubt in combinations(sorted(features), size)}
    # TF.js computes float64 as float32, so whatever goes wrong in the one may do so in the other.
    candidates = {doubt for doubt in candidates if not any(feature.endswith("=float64") for feature in doubt)}
    candidates = sorted(candidates, key=_preference)
    caught = {doubt: _having(doubt, failures, len(failed)) for doubt in candidates}
    lost = {doubt: _having(doubt, successes, len(agreed)) for doubt in candidates}
    doubts, left, kept = [], (1 << len(failed)) - 1, (1 << len(agreed)) - 1

    def worth(doubt: tuple[str, ...]) -> float:
        """The square favours one broad cause over many narrow ones that fit by chance."""
        gain, loss = (caught[doubt] & left).bit_count(), (lost[doubt] & kept).bit_count()
        is_anecdote = len(doubt) > 1 and gain < _FEWEST_FOR_A_CONJUNCTION
        return 0 if is_anecdote else gain**2 / (gain + 2 * loss + 1)

    while left:
        best = max(candidates, key=worth)
        doubts.append(frozenset(best))
        left &= ~caught[best]
        kept &= ~lost[best]
    return [doubt for doubt in doubts if not any(other < doubt for other in doubts)]


def _preference(doubt: tuple[str, ...]) -> tuple:
    """Of doubts that are worth the same, the likeliest cause: an empty tensor, and then a rare dtype."""
    is_of_empty = any(feature.startswith(EMPTY) for feature in doubt)
    return len(doubt), not is_of_empty, not any(map(_names_a_rare_dtype, doubt)), doubt


def _members(nodes: list[frozenset[str]]) -> Counter:
    """For each feature, the nodes that have it, as a set of bits."""
    members = Counter()
    for index, features in enumerate(nodes):
        for feature in features:
            members[feature] |= 1 << index
    return members


def _having(doubt: tuple[str, ...], members: Counter, count: int) -> int:
    nodes = (1 << count) - 1
    for feature in doubt:
        nodes &= members[feature]
    return nodes

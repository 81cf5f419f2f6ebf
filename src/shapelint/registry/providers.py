"""Where the ops come from that models often use and TensorFlow itself lacks."""

from __future__ import annotations

import re
from functools import cache

from shapelint.registry import catalogue
from shapelint.registry.op_def import OpDef

_PACKAGES = {
    "tensorflow-text": (
        "CaseFoldUTF8|ConstrainedSequence|FastBertNormalize|FastWordpiece|FindSourceOffsets|MaxSpanningTree"
        "|NormalizeUTF8|PhraseTokenize|RegexSplitWithOffsets|RougeL|SentenceFragments|Sentencepiece|SplitMergeTokenize"
        "|TFText>|TFSentencepiece|TokenizerFromLogits|UnicodeScriptTokenize|WhitespaceTokenize|WordpieceTokenize"
    ),
    "tensorflow_decision_forests": "SimpleML|YggdrasilDecisionForests",
    "tensorflow-addons": "Addons>",
    "tensorflow-io": "IO>|Io[A-Z]",
    "tensorflow-recommenders-addons": "TFRA>",
    "scann": "Scann>",
    "horovod": "Horovod",
}
_OTHER_PROVIDERS = {
    "builds of TensorFlow with TensorRT": "TRTEngineOp|(Create|Initialize|Serialize)TRTResource|GetCalibrationDataOp",
    "the TensorFlow Lite runtime": "TFLite_Detection_PostProcess",
    "tf.contrib, which ended with TensorFlow 1.15": (
        "AdjustHsvInYiq|BipartiteMatch|DecodeLibsvm|DecodeVideo|GatherTree|ImageConnectedComponents"
        "|ImageProjectiveTransform$|PeriodicResample|ReduceSlice|Resampler|SingleImageRandomDotStereograms"
        "|SkipGramGenerateCandidates|SparseFeatureCross|ZeroInitializer|ZeroVarInitializer|DecisionTree|FertileStats"
        "|GradientTrees|MaskedMatmul|WALSComputePartialLhsAndRhs|FusedConv2DBiasActivation|KafkaDataset"
    ),
}


def packages() -> list[str]:
    """The Python packages whose ops are recognized."""
    return list(_PACKAGES)


def package(op: str) -> str | None:
    """The Python package that has ``op``, by how its name begins."""
    return _by_beginning(_PACKAGES, op)


def provider(op: str) -> str | None:
    """What provides ``op``, as a noun phrase."""
    return f"the {name} package" if (name := package(op)) else _by_beginning(_OTHER_PROVIDERS, op)


def _by_beginning(providers: dict[str, str], op: str) -> str | None:
    return next((name for name, beginnings in providers.items() if re.match(beginnings, op)), None)


@cache
def library_lines() -> dict[str, str]:
    """The ops of TensorFlow Text and Decision Forests, as ``tools/record_libraries.py`` recorded them, by name."""
    return {line.partition("\t")[0]: line for line in catalogue.read_lines("library_ops.tsv")}


def library_signature(op: str) -> OpDef | None:
    line = library_lines().get(op)
    return catalogue.parse_line(line) if line else None

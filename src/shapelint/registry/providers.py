"""Where the ops come from that models often use and TensorFlow itself lacks."""

from __future__ import annotations

import re

_PROVIDERS = {
    "the tensorflow-text package": (
        "CaseFoldUTF8|ConstrainedSequence|FastBertNormalize|FastWordpiece|FindSourceOffsets|MaxSpanningTree"
        "|NormalizeUTF8|PhraseTokenize|RegexSplitWithOffsets|RougeL|SentenceFragments|Sentencepiece|SplitMergeTokenize"
        "|TFText>|TFSentencepiece|TokenizerFromLogits|UnicodeScriptTokenize|WhitespaceTokenize|WordpieceTokenize"
    ),
    "the tensorflow_decision_forests package": "SimpleML",
    "builds of TensorFlow with TensorRT": "TRTEngineOp|(Create|Initialize|Serialize)TRTResource|GetCalibrationDataOp",
    "the tensorflow-addons package": "Addons>",
    "the tensorflow-io package": "IO>|Io[A-Z]",
    "the tensorflow-recommenders-addons package": "TFRA>",
    "the scann package": "Scann>",
    "the horovod package": "Horovod",
    "the TensorFlow Lite runtime": "TFLite_Detection_PostProcess",
    "tf.contrib, which ended with TensorFlow 1.15": (
        "AdjustHsvInYiq|BipartiteMatch|DecodeLibsvm|DecodeVideo|GatherTree|ImageConnectedComponents"
        "|ImageProjectiveTransform$|PeriodicResample|ReduceSlice|Resampler|SingleImageRandomDotStereograms"
        "|SkipGramGenerateCandidates|SparseFeatureCross|ZeroInitializer|ZeroVarInitializer|DecisionTree|FertileStats"
        "|GradientTrees|MaskedMatmul|WALSComputePartialLhsAndRhs|FusedConv2DBiasActivation|KafkaDataset"
    ),
}


def provider(op: str) -> str | None:
    """What provides ``op``, by how its name begins."""
    return next((name for name, beginnings in _PROVIDERS.items() if re.match(beginnings, op)), None)

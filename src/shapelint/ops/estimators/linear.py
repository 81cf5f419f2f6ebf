"""Linear models trained by stochastic dual coordinate ascent, and word2vec."""

from shapelint.ops.common.patterns import patterned

patterned({
    "SdcaFprint": "input[n] -> [n,2]",
    "SdcaShrinkL1": "",
    "SdcaOptimizer SdcaOptimizerV2":
        "example_weights(n) example_labels(n) example_state_data[n,4] dense_features[?,?]"
        " -> [n,4] sparse_weights dense_weights",
    "Skipgram": "-> [_words] [_words] [] [] [] [@batch_size] [@batch_size]",
    "NegTrain": "w_in[words,d] w_out[words,d] examples[n] labels[n] lr[]",
})  # fmt: skip

import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("RandomUniform", "={b,3}", "[b,3]", {}),
        ("TruncatedNormal", "int32[2]", "[?,?]", {}),
        ("RandomUniformInt", "={0}; =1; =1", "[0]", {}),
        ("StatelessRandomNormalV2", "={b,3}; [1]; [2]; []", "[b,3]", {}),
        ("StatelessRandomGetKeyCounter", "[2]", "[1]; [2]", {}),
        ("RngReadAndSkip", "[]; []; []", "[3]", {}),
        ("RandomGamma", "={n}; [a,b]", "[n,a,b]", {}),
        ("StatelessRandomGammaV2", "={0,1}; [2]; [2]", "[0,1]", {}),
        ("StatelessRandomBinomial", "={n,?,?}; [2]; [a,1]; [3]", "[n,a,3]", {}),
        ("ParameterizedTruncatedNormal", "={b,3}; []; [1]; [b]; []", "[b,3]", {}),
        ("Multinomial", "[b,c]; =n", "[b,n]", {}),
        ("SobolSample", "=3; =n; =0", "[n,3]", {}),
        ("RandomShuffle", "[b,3]", "[b,3]", {}),
        ("RandomIndexShuffle", "[]; [n,3]; []", "[n]", {}),
        (
            "UniformCandidateSampler",
            "[b,?]",
            "[5]; [b,2]; [5]",
            {"num_true": 2, "num_sampled": 5, "unique": True, "range_max": 9},
        ),
        ("ComputeAccidentalHits", "[b,1]; [5]", "[_a]; [_a]; [_a]", {"num_true": 1}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("RandomUniform", "={2,-1}", "negative size", {}),
        ("NonDeterministicInts", "={2.0}", "must hold integers", {}),
        ("RandomUniformInt", "={2}; =1; =1", "no integer", {}),
        ("StatelessRandomUniform", "={2}; [3]", "seeds", {}),
        ("StatelessRandomUniformV2", "={2}; [1]; [1]; =1", "at least 2 elements", {}),
        ("StatelessRandomPoisson", "={2,3}; [2]; [2]", "must end with", {}),
        ("ParameterizedTruncatedNormal", "={2,3}; [3]; []; []; []", "2 rows", {}),
        ("Multinomial", "[2,0]; =1", "at least one class", {}),
        (
            "UniformCandidateSampler",
            "[b,1]",
            "cannot be drawn",
            {"num_true": 1, "num_sampled": 5, "unique": True, "range_max": 4},
        ),
        ("AllCandidateSampler", "[1,1]={5}", "out of range", {"num_true": 1, "num_sampled": 5, "unique": True}),
        (
            "FixedUnigramCandidateSampler",
            "[b,1]",
            "number of weights",
            {"num_true": 1, "num_sampled": 1, "unique": True, "range_max": 4, "unigrams": [1, 2]},
        ),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)

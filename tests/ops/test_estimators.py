import pytest

from shapelint.testing import assert_fails, assert_infers


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("KmeansPlusPlusInitialization", "[n,d]; =3; []; []", "[3,d]", {}),
        ("NearestNeighbors", "[n,d]; [m,d]; =3", "[n,min(m,3)]; [n,min(m,3)]", {}),
        ("SdcaFprint", "[n]", "[n,2]", {}),
        ("BoostedTreesPredict", "[]; [n]; [n,2]", "[n,3]", {"logits_dimension": 3}),
        ("BoostedTreesAggregateStats", "[n]; [n,2]; [n,4]; [n,d]", "[7,d,6,6]", {"max_splits": 7, "num_buckets": 5}),
        ("BoostedTreesBucketize", "[n]; [m]; [4]; [5]", "[n]; [m]", {"num_features": 2}),
        ("BoostedTreesMakeQuantileSummaries", "[n]; [n]; [n]; []", "[_a,4]; [_b,4]", {}),
        ("BoostedTreesTrainingPredict", "[]; [?]; [?]; [4]; [5]", "[4,1]; [4]; [4]", {"logits_dimension": 1}),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("KmeansPlusPlusInitialization", "[2,d]; =3; []; []", "cannot sample 3 of 2 points", {}),
        ("NearestNeighbors", "[n,2]; [m,3]; =1", "axis 1 of input 'points' and axis 1 of input 'centers' differ", {}),
        ("BoostedTreesBucketize", "[2]; [3]; [4]; [5]", "features' shapes differ", {"num_features": 2}),
        ("BoostedTreesCreateEnsemble", "[]; [1]; []", "input 'stamp_token' must have rank 0", {}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)

"""Calls of `fit`: what shapelint says of each, and what Keras then does."""

import pickle
import re
import tracemalloc
import warnings
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

import shapelint
from shapelint.cli import main
from shapelint.testing import assert_runs
from tensorflow_tests.fit_jobs import FAULTY, ORDINARY, SPARSE, X, Y, compiled, head, slices, subclassed

KERAS = {"keras": keras, "tf_keras": tf_keras}
DOCS = Path(__file__).parents[1] / "docs"
both = pytest.mark.parametrize("k", KERAS.values(), ids=KERAS)


def in_turn(jobs):
    """Each job with one Keras, since training is slow."""
    names = [only or list(KERAS)[index % 2] for index, (*_, only) in enumerate(jobs)]
    return [pytest.param(KERAS[name], *job[:-1], id=f"{job[0].__name__}-{name}") for name, job in zip(names, jobs)]


def checked(model, arguments):
    return shapelint.analyze(shapelint.Fit(model, **arguments))


def outcome_of(model, arguments):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            history = model.fit(**arguments, verbose=0).history
        except Exception:
            return "fails"
    if not np.isfinite(history["loss"]).all():
        return "gives NaN"
    return "runs out" if any("ran out of data" in str(each.message) for each in warned) else "trains"


@pytest.mark.parametrize(("k", "job", "outcome", "code", "says"), in_turn(FAULTY))
def test_a_fault_is_found_and_its_twin_trains(k, job, outcome, code, says):
    faulty, twin = job(k, True), job(k, False)
    (found,) = checked(*faulty).diagnostics
    assert code in (None, found.code)
    assert says in " ".join([found.message, *found.hints])
    assert checked(*twin).diagnostics == ()
    assert outcome_of(*twin) == "trains"
    # tf_keras only logs that its data ran out
    assert outcome_of(*faulty) == ("trains" if (k, outcome) == (tf_keras, "runs out") else outcome)


@pytest.mark.parametrize(("k", "job"), in_turn(ORDINARY))
def test_an_ordinary_script_gets_no_finding(k, job):
    assert checked(*job(k)).diagnostics == ()


@both
def test_a_seeded_job_trains_as_it_would_have_without_the_check(k):
    histories = []
    for is_checked in (False, True):
        k.utils.set_random_seed(1)
        model = k.Sequential([k.layers.Dense(4), k.layers.Dropout(0.5), head(k)])
        model.compile("adam", SPARSE, metrics=["accuracy"])
        if is_checked:
            state = len(model.optimizer.variables), len(model.metrics)
            assert_runs(shapelint.Fit(model, X[:, :5], Y))  # of another width, which the model must not keep
            assert not model.built and (len(model.optimizer.variables), len(model.metrics)) == state
        histories.append(model.fit(X, Y, batch_size=5, shuffle=False, verbose=0).history)
    assert histories[0] == histories[1]


def test_a_step_that_is_a_function_of_its_own_trains_after_the_check():
    (job,) = (job for job, _ in ORDINARY if job.__name__ == "sampler_with_its_own_step")
    model, arguments = job(keras)
    assert_runs(shapelint.Fit(model, **arguments))
    model.fit(**arguments, verbose=0)
    assert int(model.optimizer.iterations) == 3


def test_arrays_are_not_copied():
    images, model = np.zeros((64, 1 << 18), "float32"), subclassed(keras, lambda x, last: last(x[:, :2]), head(keras))
    tracemalloc.start()
    try:
        assert_runs(shapelint.Fit(model, images, np.zeros(64), validation_split=0.5))
        assert tracemalloc.get_traced_memory()[1] < images.nbytes / 3
    finally:
        tracemalloc.stop()


def test_a_generator_is_not_run_and_the_report_says_so():
    def rows():
        raise AssertionError
        yield

    spec = tf.TensorSpec([6]), tf.TensorSpec([], tf.int64)
    data = tf.data.Dataset.from_generator(rows, output_signature=spec).batch(4)
    report = checked(compiled(keras, [6], head(keras)), {"x": data, "validation_data": rows()})
    assert report.ok and {
        "the values of `x` and `y` (a pipeline is not run)",
        "the last batch of the training data (its size is not known)",
        "the validation step (its data comes from a generator, which is not run)",
    } <= set(pickle.loads(pickle.dumps(report)).unchecked)


def test_labels_that_a_filter_may_remove_are_not_held_against_the_job():
    data = slices((X, Y)).filter(lambda x, y: y < 2).batch(4)
    report = checked(compiled(keras, [6], head(keras, 2)), {"x": data})
    assert report.diagnostics == ()
    assert any("`y`" in each for each in report.unchecked)


@both
def test_a_refusal_has_the_line_of_the_user(k, code_at):
    def forward(x, last):
        return last(tf.matmul(x, x))

    (found,) = checked(subclassed(k, forward, head(k)), {"x": X, "y": Y}).diagnostics
    assert code_at(found) == "return last(tf.matmul(x, x))"


def test_the_graph_has_the_update():
    report = checked(compiled(keras, [6], head(keras)), {"x": X, "y": Y, "batch_size": 4})
    assert str(report["loss_0/predictions"]) == "float32[4, 3]"
    assert any(name.startswith("gradient_tape/") for name in report.tensors)


def test_what_is_no_job_is_refused():
    with pytest.raises(shapelint.UsageError, match="not a ndarray"):
        shapelint.Fit(X, Y)
    with pytest.raises(shapelint.UsageError, match="its own data"):
        shapelint.analyze(shapelint.Fit(compiled(keras, [6], head(keras)), X, Y), inputs={"x": [1, 6]})
    assert "compile" in checked(keras.Sequential([head(keras)]), {"x": X, "y": Y}).diagnostics[0].message


def test_the_example_of_the_docs(capsys):
    (code,) = re.findall(r"```py\n(.*?)```", (DOCS / "fit.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)


CODES = (DOCS / "codes.md").read_text("utf-8")


@pytest.mark.parametrize(("code", "example"), re.findall(r"### (\S+)\n[^#]*?@@ job.py\n(.*?)```", CODES, re.DOTALL))
def test_the_examples_of_the_codes(code, example, tmp_path, capsys):
    start = re.search(r"```py\n(.*?)```", CODES, re.DOTALL)[1]
    for left_out, expected in (("+", [code]), ("-", [])):
        path = tmp_path / f"job_{len(expected)}.py"
        path.write_text(start + "\n".join(line[1:] for line in example.splitlines() if not line.startswith(left_out)))
        assert main(["check", "--python", f"{path}:job"]) != 2, capsys.readouterr().err
        assert re.findall(r"^\w+\[(\S+)\]", capsys.readouterr().out, re.MULTILINE) == expected

from pathlib import Path

from shapelint import analyze
from shapelint.cli import main
from shapelint.simplify import driver
from tests.rewriting.test_frozen_copies import export

SOURCE = Path(__file__).parents[2] / "docs" / "examples" / "classifier.pbtxt"


def test_sizes_are_fixed_in_the_copy(tmp_path, capsys):
    assert main(["simplify", str(SOURCE), "-o", str(tmp_path / "new.pb"), "--input", "image=2,28,28,1"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:4]] == ["nodes", "functions", "bytes"]
    assert str(analyze(tmp_path / "new.pb")["logits"].shape) == "[2, 10]"


def test_nothing_is_written_if_a_size_is_refused_or_the_contract_breaks(tmp_path, capsys, monkeypatch):
    words = ["simplify", str(SOURCE), "-o", str(tmp_path / "new.pb")]
    assert main([*words, "--input", "image=2,28,28,7"]) == 2
    assert "cannot take these sizes" in capsys.readouterr().err

    def faulty_round(refiner, kept):
        refiner.resize_inputs({"image": [1, 28, 28, 1]})
        return driver.Counter()

    monkeypatch.setattr(driver, "_round", faulty_round)
    assert main(words) == 1
    assert "would break its clients" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_changed(tmp_path, capsys):
    (path := tmp_path / "model.pbtxt").write_bytes(SOURCE.read_bytes())
    assert main(["simplify", str(path), "-o", str(path)]) == 2
    assert "same as the input" in capsys.readouterr().err


def test_a_saved_model_with_weights_goes_to_a_folder(tmp_path, capsys):
    source = export(tmp_path / "old")
    assert main(["simplify", str(source), "-o", str(tmp_path / "new.pb"), "--freeze"]) == 2
    assert "would lack the SavedModel's variables" in capsys.readouterr().err
    assert main(["simplify", str(source), "-o", str(tmp_path / "new"), "--freeze"]) == 0
    files = [[path for path in folder.rglob("*") if path.is_file()] for folder in (source, tmp_path / "new")]
    sizes = [f"{sum(path.stat().st_size for path in paths):,}" for paths in files]
    assert capsys.readouterr().out.splitlines()[4].split() == ["folder", *sizes]

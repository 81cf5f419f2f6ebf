import re
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.metadata.core import load_toml

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_the_whole_package_and_its_licence(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    sources = [path for path in (ROOT / "src" / "shapelint").rglob("[!.]*") if path.is_file() and path.suffix != ".pyc"]
    assert names - metadata == {path.relative_to(ROOT / "src").as_posix() for path in sources}
    assert "shapelint/py.typed" in names
    assert {"LICENSE", "NOTICE", "entry_points.txt"} <= {name.rpartition("/")[2] for name in metadata}


def test_the_compiled_modules_use_nothing_that_mypyc_runs_otherwise():
    """It makes a cached property a plain one, and takes the `field` of an attrs class for the default itself."""
    hook = load_toml(ROOT / "pyproject.toml")["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]["mypyc"]
    sources = {path: (ROOT / path.lstrip("/")).read_text() for path in hook["include"]}
    assert "/src/shapelint/refiner/engine.py" in sources
    assert [path for path, text in sources.items() if re.search(r"cached_property|@frozen|@define", text)] == []

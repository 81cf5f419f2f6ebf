"""What saving does to the files that are at the target, and which files it takes from the source."""

import ctypes
import gzip
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from shapelint import LoadError, ShapeRefiner, UsageError
from shapelint.formats import archive, destination
from shapelint.formats.annotate import Annotator
from shapelint.formats.content import LARGE
from shapelint.types import Shape
from tests.formats.samples import GRAPH, SAVED_MODEL, encoded, write
from tests.rewriting.folders import SHARD, content, edited, export, link_weights, without

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they need links, modes and an exchange of folders")

WORK, PROD = Path("work"), Path("prod")
SHAPES = {(None, "y"): [Shape(2, 3)]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def assert_refused(save, target, problem):
    before = content(Path())
    with pytest.raises(UsageError, match=problem):
        save(target)
    assert content(Path()) == before
    assert not list(Path().rglob(".*"))


def assert_saved(folder, like):
    """It has the edited graph, no fingerprint, and the other files of ``like``."""
    assert ShapeRefiner(folder).op("y") == "Neg"
    assert without(content(folder), "saved_model.pb") == without(like, "saved_model.pb", "fingerprint.pb")


def annotating(source):
    annotator = Annotator(source)
    return lambda output: annotator.write(Path(output), SHAPES)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class TestLinks:
    def test_weights_that_the_source_has_through_links_stay_where_they_are(self):
        old = content(export(PROD))
        source = content(link_weights(WORK, PROD))
        edited(WORK).save(PROD)
        assert_saved(PROD, old)
        assert content(WORK) == source
        assert not (PROD / "variables").is_symlink()

    def test_a_folder_that_the_source_needs_is_not_swapped(self):
        write(link_weights(WORK, export(PROD)) / "notes.txt", "only here")
        assert_refused(edited(WORK).save, PROD, "which the source needs")

    @pytest.mark.parametrize("target", [PROD, PROD / "saved_model.pb"])
    @pytest.mark.parametrize("name", ["saved_model.pb", "fingerprint.pb"])
    def test_a_file_that_the_source_links_to_is_not_replaced(self, name, target):
        export(PROD)
        (export(WORK) / name).unlink()
        (WORK / name).symlink_to(f"../prod/{name}")
        assert_refused(edited(WORK).save, target, "would change the source")

    @pytest.mark.parametrize("link", [os.link, os.symlink])
    def test_a_target_made_of_links_to_the_source(self, link):
        source = content(export(WORK))
        shutil.copytree(WORK.absolute(), PROD, copy_function=link)
        edited(WORK).save(PROD)
        assert_saved(PROD, source)
        assert content(WORK) == source

    def test_a_shared_store_is_never_written_to(self):
        store = content(export(Path("store")))
        shutil.copytree(Path("store").absolute(), WORK, copy_function=os.symlink)
        refiner = edited(WORK)
        for target in (WORK / "saved_model.pb", WORK):
            refiner.save(target)
        assert_saved(WORK, store)
        assert content(Path("store")) == store

    def test_a_link_to_the_target_is_kept(self):
        write(Path("g.pb"), encoded())
        export(PROD, "b")
        Path("latest.pb").symlink_to("g.pb")
        Path("latest").symlink_to(PROD)
        edited("latest.pb").save("latest.pb")
        edited(export(WORK)).save("latest")
        assert (os.readlink("latest.pb"), os.readlink("latest"), ShapeRefiner("g.pb").op("y")) == (
            "g.pb",
            "prod",
            "Neg",
        )
        assert_saved(PROD, content(WORK))

    def test_a_copy_outlives_a_source_with_a_link_within_it(self):
        (export(WORK) / "variables").rename(WORK / "v2")
        (WORK / "variables").symlink_to("v2")
        source = content(WORK)
        edited(WORK).save(PROD)
        shutil.rmtree(WORK)
        assert_saved(PROD, source)

    def test_a_private_file_is_not_copied_through_a_link(self):
        (export(WORK) / "notes").symlink_to(write(Path("private").absolute(), "secret"))
        edited(WORK).save(PROD)
        assert (PROD / "notes").readlink() == Path("private").resolve()


class TestTargets:
    def test_another_model_is_replaced_whole(self):
        edited(export(WORK)).save(export(PROD, "b", "Tanh"))
        assert_saved(PROD, content(WORK))

    def test_without_an_exchange_only_a_graph_is_replaced(self, monkeypatch):
        monkeypatch.setattr(ctypes, "CDLL", lambda *arguments, **options: object())
        refiner = edited(export(WORK))
        assert_refused(refiner.save, export(Path("other"), "b"), "cannot swap in one step")
        for target in (export(PROD), Path("new")):
            refiner.save(target)
            assert_saved(target, content(WORK))

    @pytest.mark.parametrize("name", ["notes.txt", "assets/more.txt", "saved_model.pbtxt"])
    def test_a_file_without_a_successor(self, name):
        write(export(PROD, "b") / name, "only here")
        assert_refused(edited(export(WORK)).save, PROD, f"holds '{name}'")

    def test_a_folder_that_is_no_model_keeps_a_file_of_the_same_name(self):
        write(export(WORK) / "README", "of the model")
        write(PROD / "README", "of something else")
        assert_refused(edited(WORK).save, PROD, "holds 'README'")

    def test_a_file_that_arrives_during_the_save(self, monkeypatch):
        create = destination.create_file
        refiner, old = edited(export(WORK)), content(export(PROD, "b"))

        def create_both(*arguments, **options):
            create(*arguments, **options)
            write(PROD / "late", "x")

        monkeypatch.setattr(destination, "create_file", create_both)
        with pytest.raises(UsageError, match="changed by something else"):
            refiner.save(PROD)
        assert content(PROD) == {**old, "late": b"x"}

    @pytest.mark.parametrize("target", ["work/copy", "work/variables/copy", "store/copy"])
    def test_a_target_inside_the_source(self, target):
        (export(WORK) / "assets").rename("store")
        (WORK / "assets").symlink_to("../store")
        assert_refused(edited(WORK).save, target, "inside")
        assert_refused(annotating(WORK), target, "inside")

    def test_a_source_inside_the_target(self):
        assert_refused(edited(export(export(PROD, "b") / "assets")).save, PROD, "which the source needs")

    def test_the_working_directory_is_not_replaced(self, monkeypatch):
        refiner = edited(export(WORK))
        monkeypatch.chdir(export(PROD, "b"))
        assert_refused(refiner.save, ".", "working directory")

    @pytest.mark.parametrize("target", ["work/fingerprint.pb", "prod/fingerprint.pb", "work/assets/graph.pb"])
    def test_a_graph_does_not_replace_another_part_of_a_model(self, target):
        graph = export(WORK) / "saved_model.pb"
        export(PROD, "b")
        assert_refused(edited(graph).save, target, "part of a model")
        assert_refused(annotating(graph), target, "part of a model")

    @pytest.mark.parametrize("target", ["m.index", "m.data-00000-of-00001", "m.debug"])
    def test_nor_a_file_beside_a_meta_graph(self, target):
        source = write(Path("m.meta"), encoded("MetaGraphDef"))
        assert_refused(edited(source).save, write(Path(target), "weights"), "part of a model")

    def test_a_graph_is_not_put_with_other_weights(self):
        graph, target = export(WORK) / "saved_model.pb", export(PROD, "b", "Tanh") / "saved_model.pb"
        for save in (edited(WORK).save, edited(graph.read_bytes()).save, annotating(graph)):
            assert_refused(save, target, "another model's variables")

    def test_a_pipe_in_the_source_is_not_read(self):
        os.mkfifo(export(WORK) / "pipe")
        with pytest.raises(UsageError, match="is a pipe"):
            edited(WORK).save(PROD)
        assert os.listdir() == ["work"]

    def test_a_name_that_no_file_can_have(self):
        assert_refused(edited(encoded()).save, "a\0b", "no file can have")


class TestChangedSources:
    def test_after_a_chdir(self, monkeypatch):
        source, refiner = content(export(WORK)), edited(WORK)
        monkeypatch.chdir(export(Path("elsewhere/work"), "b").parent)
        refiner.save(PROD)
        assert_saved(PROD, source)

    def test_after_a_link_to_it_has_moved_on(self):
        source = content(export(WORK))
        Path("latest").symlink_to(WORK)
        refiner = edited("latest")
        Path("latest").unlink()
        Path("latest").symlink_to(export(Path("next"), "b"))
        refiner.save(PROD)
        assert_saved(PROD, source)

    @pytest.mark.parametrize("target", [PROD, WORK, WORK / "saved_model.pb"])
    def test_after_a_new_export(self, target):
        refiner = edited(export(WORK))
        export(WORK, "b")
        assert_refused(refiner.save, target, "has changed since the model was read")

    def test_after_a_large_shard_is_replaced_by_one_of_the_same_size_and_date(self):
        shard = write(export(WORK) / SHARD, bytes(LARGE))
        refiner, other = edited(WORK), write(Path("other"), b"\1" * LARGE)
        shutil.copystat(shard, other)
        other.replace(shard)
        assert_refused(refiner.save, PROD, "has changed")

    def test_after_it_is_gone(self):
        refiner = edited(export(WORK))
        shutil.rmtree(WORK)
        assert_refused(refiner.save, PROD, "is gone")

    def test_a_change_to_the_graph_is_not_undone(self):
        refiner = edited(write(Path("g.pbtxt"), GRAPH))
        assert_refused(refiner.save, write(Path("g.pbtxt"), GRAPH + "# later"), "saving would undo")

    def test_the_fingerprint_of_a_later_graph_is_not_copied(self):
        refiner = ShapeRefiner(export(WORK))
        export(WORK, op="Tanh")
        refiner.save(PROD)
        assert (ShapeRefiner(PROD).op("y"), (PROD / "fingerprint.pb").exists()) == ("Relu", False)

    def test_while_it_is_read(self, monkeypatch):
        read = archive.read_source

        def read_and_export(*arguments):
            loaded = read(*arguments)
            export(WORK, "b", "Tanh")
            return loaded

        monkeypatch.setattr(archive, "read_source", read_and_export)
        with pytest.raises(LoadError, match="changed while it was being read"):
            ShapeRefiner(export(WORK))

    def test_between_inferring_and_annotating(self):
        annotate = annotating(export(WORK))
        export(WORK, op="Tanh")
        with pytest.raises(LoadError, match="changed while it was being read"):
            annotate(PROD)
        assert not PROD.exists()


class TestInPlace:
    def test_a_text_twin_is_kept(self):
        source = content(write(export(WORK) / "saved_model.pbtxt", SAVED_MODEL).parent)
        edited(WORK).save(WORK)
        assert_saved(WORK, source)

    def test_an_edit_that_the_folder_would_not_show(self):
        twin = write(export(WORK) / "saved_model.pbtxt", SAVED_MODEL)
        assert_refused(edited(twin).save, WORK, r"is loaded from its saved_model\.pb")

    def test_a_text_saved_model_stays_text(self):
        text = f"# mine\n{SAVED_MODEL}"
        edited(write(WORK / "saved_model.pbtxt", text).parent).save(WORK)
        assert content(WORK) == {"saved_model.pbtxt": text.replace('op: "Relu"', 'op: "Neg"').encode()}

    @pytest.mark.parametrize("read", [Path, Path.read_bytes])
    def test_the_fingerprint_goes_when_the_file_is_named(self, read):
        source, graph = content(export(WORK)), WORK / "saved_model.pb"
        edited(read(graph)).save(graph)
        assert_saved(WORK, source)

    def test_an_annotated_copy_has_no_fingerprint(self):
        annotating(export(WORK))(PROD)
        assert without(content(PROD), "saved_model.pb") == without(content(WORK), "saved_model.pb", "fingerprint.pb")

    @pytest.mark.parametrize("name", ["g.txt", "g.pb", "g.pbtxt", "g.gz", "g"])
    @pytest.mark.parametrize(
        "store",
        [
            str.encode,
            lambda text: text.encode("utf-16"),
            lambda text: text.encode("utf-8-sig"),
            lambda text: gzip.compress(text.encode(), 6, mtime=0),
            lambda text: encoded("SavedModel", text),
            lambda text: gzip.compress(encoded("SavedModel", text), 6, mtime=0),
        ],
    )
    def test_the_encoding_stays_whatever_the_name(self, name, store):
        text = f"# é\n{SAVED_MODEL}"
        refiner = ShapeRefiner(write(Path(name), store(text)))
        for tensor in ("^x", "x"):  # it can be saved again
            refiner.add_node(f'name: "z" op: "NoOp" input: "{tensor}"')
            refiner.save(name)
            refiner.remove_node("z")
        refiner.remove_node("y")
        refiner.save(name)
        node = text[text.index('node {\n  name: "y"') : text.index("library")]
        assert Path(name).read_bytes() == store(text.replace(node, ""))


class TestModes:
    @pytest.mark.parametrize("wanted", [0o600, 0o444, 0o666])
    def test_a_replaced_file_keeps_its_mode(self, wanted):
        source, other = write(Path("g.pb"), encoded()), write(Path("h.pb"), "old")
        for path, save in ((other, annotating(source)), (source, edited(source).save)):
            path.chmod(wanted)
            save(path)
            assert mode(path) == wanted

    def test_a_replaced_file_is_dated_now(self):
        os.utime(source := write(Path("g.pb"), encoded()), (0, 0))
        edited(source).save(source)
        assert source.stat().st_mtime > 0

    def test_a_replaced_file_keeps_its_group(self):
        groups = [4321] if os.geteuid() == 0 else [each for each in os.getgroups() if each != os.getegid()]
        if not groups:
            pytest.skip("there is no other group to give")
        os.chown(source := write(Path("g.pb"), encoded()), -1, groups[0])
        edited(source).save(source)
        assert source.stat().st_gid == groups[0]

    @pytest.mark.parametrize("saver", [annotating, lambda source: edited(source).save])
    def test_a_copy_of_a_private_model_is_private(self, saver):
        modes = {"": 0o700, "variables": 0o750, SHARD: 0o640, "saved_model.pb": 0o600}
        export(WORK)
        for name, wanted in modes.items():
            (WORK / name).chmod(wanted)
        saver(WORK)(PROD)
        assert {name: mode(PROD / name) for name in modes} == modes

    def test_a_replaced_folder_keeps_its_modes(self):
        modes = {"": 0o2770, "variables": 0o550, SHARD: 0o440, "saved_model.pb": 0o600}
        export(PROD, "b")
        for name, wanted in modes.items():
            (PROD / name).chmod(wanted)
        edited(export(WORK)).save(PROD)
        assert {name: mode(PROD / name) for name in modes} == modes
        assert sorted(os.listdir()) == ["prod", "work"]

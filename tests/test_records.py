import pickle

import pytest

from shapelint.records import Record


class Point(Record):
    _uncompared = ("label",)
    x: int
    y: int = 0
    label: str = ""


class Pixel(Point):
    colour: str = "black"


def test_fields_are_given_by_position_or_name_and_have_defaults():
    assert Pixel(1, colour="red")._asdict() == {"x": 1, "y": 0, "label": "", "colour": "red"}
    assert repr(Point(1)._replace(y=2, label="a")) == "Point(x=1, y=2)"


def test_equality_goes_by_class_and_compared_fields():
    assert len({Point(1), Point(1, 0, "a"), Point(2), Pixel(1)}) == 3


@pytest.mark.parametrize("make", [Point, lambda: Point(1, x=1), lambda: Point(1, z=1), lambda: Point(1, 2, "", 4)])
def test_wrong_arguments_are_refused(make):
    with pytest.raises(TypeError, match="Point takes x, y, label"):
        make()


def test_a_record_cannot_be_changed():
    with pytest.raises(AttributeError):
        Point(1).x = 2


def test_a_pickle_leaves_out_the_hash_which_differs_between_processes():
    point = Point(1, label="a")
    hash(point)
    assert b"_hash" not in pickle.dumps(point)
    assert pickle.loads(pickle.dumps(point)) == point

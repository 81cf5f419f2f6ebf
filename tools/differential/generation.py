"""Making cases: from a template, from a signature alone, or by changing one that ran."""

import math
import re
from random import Random
from typing import Any

from shapelint.registry import REQUIRED, AttrDef, OpDef, kernels
from shapelint.rules.binding import lay_out
from shapelint.types import UNKNOWN, DType, Expr, Shape, Value, dtypes
from tools.differential.cases import Array, Case, build, input_dtypes, with_defaults
from tools.differential.corpus import Template
from tools.differential.judging import plain

_PLAIN_DTYPES = ("float32", "int32", "int64", "bool", "string", "float64", "complex64", "quint8", "qint32", "uint8")
_MAX_ELEMENTS = 20_000
_TRIES_PER_CASE = 12


class Generator:
    def __init__(self, op: OpDef, random: Random) -> None:
        self._op = op
        self._random = random
        self._structural = {name for arg in op.inputs for name in (arg.number_attr, arg.type_list_attr)}

    def _size(self) -> int:
        return self._random.choice((0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8))

    def _shape(self) -> tuple[int, ...]:
        return tuple(self._size() for _ in range(self._random.choice((0, 1, 1, 2, 2, 2, 3, 4, 4, 5))))

    def _array(self, shape: tuple[int, ...], dtype: DType, known: tuple[Any, ...] = ()) -> Array:
        """An array whose elements are ``known`` as far as that goes. Many kernels want small or sorted integers."""
        random, count = self._random, min(math.prod(shape), _MAX_ELEMENTS + 1)
        if dtype.is_integer:
            least = -1 if dtype.kind == "int" else 0
            low, high = random.choice(((0, 0), (0, 1), (0, 2), (1, 1), (1, 3), (2, 5), (least, 3)))
            elements = sorted(random.randint(low, high) for _ in range(count))
            elements = random.choice((elements, elements, random.sample(elements, count), list(range(count))))
        else:
            choices = {"bool": (False, True), "string": (b"1", b"20", b"a b")}.get(dtype.kind, (0.25, 0.5, 1.0, 2.0))
            elements = random.choices(choices, k=count)
        for index, (old, new) in enumerate(zip(elements, known)):
            if type(new) is type(old) or (type(new), type(old)) == (int, float):
                elements[index] = dtype.wrap(new) if dtype.is_integer else new
        return Array(shape, tuple(elements))

    # Attrs

    def _dtypes(self, chosen: dict[str, Any]) -> dict[str, Any]:
        """Values for the ``type`` attrs that some kernel takes, keeping those already ``chosen`` where it can."""
        groups = kernels.groups(self._op.name, "CPU") or [{}]
        fewest = min(len(kernels.misfits(group, chosen)) for group in groups)
        groups = [group for group in groups if len(kernels.misfits(group, chosen)) == fewest]
        group = self._random.choice(groups)
        values = {}
        for attr in self._op.attrs:
            if attr.type == "type":
                names = group.get(attr.name) or list(map(str, attr.allowed)) or _PLAIN_DTYPES[:2]
                names = [name for name in names if not attr.allowed or dtypes.named(name) in attr.allowed] or names
                common = [name for name in _PLAIN_DTYPES if name in names][:2] or names
                kept = attr.name in chosen and (str(chosen[attr.name]) in names or attr.name not in group)
                values[attr.name] = chosen[attr.name] if kept else dtypes.named(self._random.choice(common))
        return values

    def _value(self, attr: AttrDef, kind: str, old: Any = None) -> Any:
        random = self._random
        if kind.startswith("list"):
            if old and random.random() < 0.8:
                index = random.randrange(len(old))
                return (*old[:index], self._value(attr, kind[5:-1], old[index]), *old[index + 1 :])
            length = max(attr.minimum or 0, random.choice((0, 1, 1, 2, 3, 4)))
            return tuple(self._value(attr, kind[5:-1]) for _ in range(length))
        if attr.allowed:
            return random.choice(attr.allowed)
        if kind == "int":
            value = random.choice((-1, 0, 1, 1, 2, 2, 3, 4)) if old is None else old + random.choice((-2, -1, 1, 1, 2))
            return max(value, attr.minimum) if attr.type == "int" and attr.minimum is not None else value
        if kind == "shape":
            return Shape.of(self._shape())
        choices = {"bool": (False, True), "float": (0.0, 0.5, 1.0, 2.0), "type": (dtypes.FLOAT32, dtypes.INT64)}
        return random.choice(choices[kind]) if kind in choices else old or ""

    def _attrs(self, given: dict[str, Any]) -> dict[str, Any]:
        attrs = {attr.name: given[attr.name] for attr in self._op.attrs if attr.name in given}
        attrs |= self._dtypes(attrs)
        for attr in self._op.attrs:
            if attr.name not in attrs and attr.default is REQUIRED:
                attrs[attr.name] = self._value(attr, attr.type)
        return attrs

    # Cases

    def accepted(self, templates: list[Template]) -> Case:
        """A case that shapelint accepts, if a few tries find one. Mutants, which are not vetted, find false alarms."""
        repaired = None
        for _ in range(_TRIES_PER_CASE):
            if repaired:
                case = repaired
            elif templates and self._random.random() < 0.7:
                case = self.from_template(self._random.choice(templates))
            else:
                case = self.from_signature()
            if not is_modest(case):
                break
            report = build(case, plain(case))[0].analyze()
            if report.ok:
                break
            repaired = self.repaired(case, report.diagnostics[0].message)
        return case

    def from_signature(self) -> Case:
        """Most inputs of most ops are scalars, vectors, or of one common shape."""
        attrs, common = self._attrs({}), self._shape()
        shapes = [common, common, common, (), (), (), common[:1], common[-1:], (len(common),), (2,), self._shape()]
        shapes = self._random.sample(shapes, self._random.randint(1, 3))
        inputs = [
            self._array(common if dtype.is_ref else self._random.choice(shapes), dtype)
            for dtype in input_dtypes(self._op, attrs)
        ]
        return Case(self._op, attrs, tuple(inputs))

    def from_template(self, template: Template) -> Case:
        """The template may be that of another op with the same shape function."""
        names = sorted({name for tensor in template.inputs for name in tensor.symbols})
        sizes, attrs = {name: self._size() for name in names}, self._attrs(template.attrs)
        inputs = []
        for port, dtype in enumerate(input_dtypes(self._op, attrs)):
            if port >= len(template.inputs):
                inputs.append(self._array((), dtype))
                continue
            tensor = template.inputs[port].substitute(sizes)
            dims = self._shape() if tensor.shape.rank is None else tensor.shape
            shape = tuple(self._size() if isinstance(dim, Expr) or dim is UNKNOWN else max(dim, 0) for dim in dims)
            inputs.append(self._array(shape, dtype, tensor.value or ()))
        case = Case(self._op, attrs, tuple(inputs))
        for port, tensor in enumerate(template.inputs[: len(inputs)]):
            if (tensor.value is None or UNKNOWN in tensor.value) and self._random.random() < 0.7:
                case = self._spelling_a_shape(case, port, tensor.substitute(sizes).value)
        return case

    def _spelling_a_shape(self, case: Case, port: int, known: Value | None) -> Case:
        """Where an input is a vector of integers, what a template leaves open is taken from another input's shape."""
        shapes = [array.shape for array in case.inputs if (len(array.shape),) == case.inputs[port].shape]
        if not shapes or case.dtypes[port].kind != "int":
            return case
        sizes = self._random.choice(shapes)
        elements = tuple(given if isinstance(given, int) else size for given, size in zip(known or sizes, sizes))
        return with_input(case, port, Array((len(sizes),), elements))

    def repaired(self, case: Case, complaint: str) -> Case | None:
        """``case`` with an input given the rank that an error asks for, cut from the shape of the first input."""
        wish = re.match(r"input '(.*?)' must have rank (\d+)", complaint)
        ports = lay_out(self._op.inputs, with_defaults(self._op, case.attrs))
        names = [ports.name(port) for port in range(len(case.inputs))]
        if not wish or wish[1] not in names:
            return None
        port, shape = names.index(wish[1]), (*case.inputs[0].shape, *[2] * int(wish[2]))[: int(wish[2])]
        return with_input(case, port, self._array(shape, case.dtypes[port]))

    def mutant(self, case: Case) -> Case:
        changes = [self._with_attr]
        if case.inputs:
            changes += [self._resized, self._resized, self._reshaped, self._with_element]
        return self._random.choice(changes)(case)

    def _with_attr(self, case: Case) -> Case:
        free = [attr for attr in self._op.attrs if attr.name not in self._structural and "type" not in attr.type]
        free = [attr for attr in free if attr.type != "tensor" and "func" not in attr.type]
        if not free:
            return self._resized(case)
        attr = self._random.choice(free)
        value = self._value(attr, attr.type, with_defaults(self._op, case.attrs)[attr.name])
        return case._replace(attrs=case.attrs | {attr.name: value})

    def _with_shapes(self, case: Case, shapes: list[tuple[int, ...]]) -> Case:
        arrays = zip(case.inputs, shapes, case.dtypes)
        return case._replace(inputs=tuple(self._array(shape, dtype, old.elements) for old, shape, dtype in arrays))

    def _resized(self, case: Case) -> Case:
        """One size changes wherever it stands, so that what had to match still does."""
        old = self._random.choice([size for array in case.inputs for size in array.shape] or [0])
        new = self._random.choice((0, 1, self._size(), old + 1))
        return self._with_shapes(case, [tuple(new if size == old else size for size in a.shape) for a in case.inputs])

    def _reshaped(self, case: Case) -> Case:
        """An axis changes, comes or goes: in one input, or in all that have its shape."""
        random, shapes = self._random, [array.shape for array in case.inputs]
        port = random.randrange(len(shapes))
        old = shapes[port]
        axis = random.randint(0, len(old))
        new = (*old[:axis], *random.choice(((), (1,), (self._size(),))), *old[axis + random.randint(0, 1) :])
        alike = random.random() < 0.4
        return self._with_shapes(case, [new if i == port or (alike and s == old) else s for i, s in enumerate(shapes)])

    def _with_element(self, case: Case) -> Case:
        ports = [port for port, dtype in enumerate(case.dtypes) if dtype.kind == "int" and case.inputs[port].elements]
        if not ports:
            return self._reshaped(case)
        port = self._random.choice(ports)
        shape, elements = case.inputs[port]
        index = self._random.randrange(len(elements))
        new = self._random.choice((-1, 0, 1, elements[index] - 1, elements[index] + 1, self._size()))
        return with_input(case, port, Array(shape, (*elements[:index], new, *elements[index + 1 :])))


def with_input(case: Case, port: int, array: Array) -> Case:
    return case._replace(inputs=(*case.inputs[:port], array, *case.inputs[port + 1 :]))


def is_modest(case: Case) -> bool:
    """Whether a case is small enough to run, and made of plain tensors. Any vector of integers may spell a shape."""
    vectors = [
        [abs(x) for x in array.elements if x and type(x) is int] for array in case.inputs if len(array.shape) < 2
    ]
    return (
        all(dtype.kind != "handle" for dtype in case.dtypes)
        and all(math.prod(array.shape) <= _MAX_ELEMENTS for array in case.inputs)
        and all(math.prod(sizes) <= _MAX_ELEMENTS for sizes in vectors)
    )

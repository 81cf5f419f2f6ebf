"""Random programs on matrices, with nested calls, branches and loops, and two things to do with one.

`Lowering` writes a program as a graph, in functional or dataflow form as each construct says. `Interpreter` runs it on
shapes alone, with plain integers, and shares no code with shapelint. An expression sees two variables, 0 and 1.
"""

from collections import defaultdict

from hypothesis import strategies as st

from tests.graphs import Graph


class Expression:
    def __init__(self, kind, *parts):
        self.kind, self.parts = kind, parts

    def __repr__(self):
        return f"{self.kind}{self.parts}"


def _compound(inner):
    def node(kind, *parts):
        return st.builds(Expression, st.just(kind), *parts)

    axis, form = st.integers(0, 1), st.sampled_from(["functional", "dataflow"])
    number = st.sampled_from([0, 1, 2, 3, "rows", "columns", "random"])
    return st.one_of(
        st.builds(Expression, st.sampled_from(["transpose", "halve", "drop", "distinct"]), inner),
        st.builds(Expression, st.sampled_from(["add", "fill"]), inner, inner),
        node("concat", axis, inner, inner),
        node("call", inner, inner, inner),
        node("branch", form, number, inner, inner, inner),
        node("loop", form, number, inner, inner, inner),
        node("collect", form, number, inner, inner),
    )


PROGRAMS = st.recursive(st.builds(Expression, st.just("variable"), st.integers(0, 1)), _compound, max_leaves=14)


class Failure(Exception):
    """The run fails, as it would in TensorFlow."""


class TooLarge(Failure):
    """The run would lack memory."""


class Interpreter:
    def __init__(self, random):
        self.random = random
        self.seen = defaultdict(list)
        """Each shape that each expression had."""

    def run(self, expression, variables):
        shape = getattr(self, expression.kind)(variables, *expression.parts)
        if max(shape) > 10**6:
            raise TooLarge
        self.seen[expression].append(shape)
        return shape

    def number(self, v, which):
        return {"rows": min(v[0][0], 4), "columns": min(v[1][1], 4), "random": self.random.randrange(4)}.get(
            which, which
        )

    def variable(self, v, index):
        return v[index]

    def transpose(self, v, x):
        return self.run(x, v)[::-1]

    def halve(self, v, x):
        rows, columns = self.run(x, v)
        return len(range(rows)[::2]), columns

    def drop(self, v, x):
        rows, columns = self.run(x, v)
        return len(range(rows)[1:]), columns

    def distinct(self, v, x):
        rows, _ = self.run(x, v)
        return self.random.randint(min(rows, 1), rows), 1

    def add(self, v, x, y):
        pairs = [set(pair) - {1} or {1} for pair in zip(self.run(x, v), self.run(y, v))]
        if any(len(sizes) > 1 for sizes in pairs):
            raise Failure
        return tuple(sizes.pop() for sizes in pairs)

    def fill(self, v, x, y):
        return self.run(x, v)[0], self.run(y, v)[1] + 1

    def concat(self, v, axis, x, y):
        a, b = self.run(x, v), self.run(y, v)
        if a[1 - axis] != b[1 - axis]:
            raise Failure
        return (a[0] + b[0], a[1]) if axis == 0 else (a[0], a[1] + b[1])

    def call(self, v, body, x, y):
        return self.run(body, (self.run(x, v), self.run(y, v)))

    def branch(self, v, _form, number, x, then, otherwise):
        inner = (self.run(x, v), v[1])
        return self.run(then if self.number(v, number) < 2 else otherwise, inner)

    def loop(self, v, _form, number, x, first, second):
        state = (self.run(x, v), v[1])
        for _ in range(self.number(v, number)):
            state = (self.run(first, state), self.run(second, state))
        return state[0]

    def collect(self, v, _form, number, item, following):
        items, state = [], v
        for _ in range(self.number(v, number)):
            items.append(self.run(item, state))
            state = (self.run(following, state), state[1])
        if len(set(items)) != 1:
            raise Failure
        return len(items), items[0][1]


class Scope:
    """Where nodes go: a body, and in a dataflow branch or loop, the node that those without inputs must wait for."""

    def __init__(self, body, variables, pivot=None, repeats=False):
        self.body, self.variables, self.pivot, self.repeats = body, variables, pivot, repeats

    def const(self, value):
        return self.body.const(value, after=[self.pivot] if self.pivot else [])


class Lowering:
    def __init__(self):
        self.graph = Graph()
        self.places = {}
        """For each expression: its function's name or None, its tensor, and whether it may be evaluated repeatedly."""

    def lower(self, expression, s):
        tensor = s.body.op("Identity", getattr(self, expression.kind)(s, *expression.parts))
        self.places[expression] = (getattr(s.body, "name", None), tensor, s.repeats)
        return tensor

    def function(self, tensors, compute):
        body = self.graph.function(f"f{len(self.graph.proto.library.function)}", *(t.dtype for t in tensors))
        return body.returns(*compute(Scope(body, body.args, repeats=True)))

    def size(self, s, tensor, axis):
        return s.body.op("GatherV2", s.body.op("Shape", tensor), s.const(axis), s.const(0))

    def number(self, s, which):
        if which == "random":
            return s.body.op("RandomUniformInt", s.const([]), s.const(0), s.const(4))
        if isinstance(which, int):
            return s.const(which)
        index = int(which == "columns")
        return s.body.op("Minimum", self.size(s, s.variables[index], index), s.const(4))

    def variable(self, s, index):
        return s.variables[index]

    def transpose(self, s, x):
        return s.body.op("Transpose", self.lower(x, s), s.const([1, 0]))

    def halve(self, s, x):
        return s.body.op("StridedSlice", self.lower(x, s), s.const([0]), s.const([0]), s.const([2]), end_mask=1)

    def drop(self, s, x):
        return s.body.op("StridedSlice", self.lower(x, s), s.const([1]), s.const([0]), s.const([1]), end_mask=1)

    def distinct(self, s, x):
        values, _ = s.body.op("Unique", s.body.op("Sum", self.lower(x, s), s.const(1)))
        return s.body.op("ExpandDims", values, s.const(1))

    def add(self, s, x, y):
        return s.body.op("AddV2", self.lower(x, s), self.lower(y, s))

    def fill(self, s, x, y):
        rows, columns = self.size(s, self.lower(x, s), 0), self.size(s, self.lower(y, s), 1)
        return s.body.op("Fill", s.body.op("Pack", [rows, s.body.op("AddV2", columns, s.const(1))]), s.const(0.0))

    def concat(self, s, axis, x, y):
        return s.body.op("ConcatV2", [self.lower(x, s), self.lower(y, s)], s.const(axis))

    def call(self, s, body, x, y):
        arguments = [self.lower(x, s), self.lower(y, s)]
        f = self.function(arguments, lambda inner: [self.lower(body, inner)])
        return s.body.op("PartitionedCall", arguments, f=f, Tout=["float32"])[0]

    def branch(self, s, form, number, x, then, otherwise):
        arguments = [self.lower(x, s), s.variables[1]]
        test = s.body.op("Less", self.number(s, number), s.const(2))
        if form == "functional":
            sides = [self.function(arguments, lambda inner, e=e: [self.lower(e, inner)]) for e in (then, otherwise)]
            return s.body.op("If", test, arguments, then_branch=sides[0], else_branch=sides[1], Tout=["float32"])[0]
        switches, results = [s.body.op("Switch", tensor, test) for tensor in arguments], []
        for port, expression in enumerate((otherwise, then)):
            variables = [s.body.op("Identity", switch[port]) for switch in switches]
            results.append(self.lower(expression, Scope(s.body, variables, variables[0], s.repeats)))
        return s.body.op("Merge", results)[0]

    def repeat(self, s, form, number, tensors, step):
        """The last values of ``tensors``, after ``step`` has given their next ones a number of times."""
        state = [*tensors, s.const(0), self.number(s, number)]

        def advance(inner):
            *_, count, limit = inner.variables
            return [*step(inner), inner.body.op("AddV2", count, inner.const(1)), limit]

        if form == "functional":
            test = self.function(state, lambda inner: [inner.body.op("Less", *inner.variables[-2:])])
            return s.body.op("While", state, cond=test, body=self.function(state, advance))
        op, frame = s.body.op, f"loop{len(s.body.nodes)}"
        heads = [op("Merge", [op("Enter", tensor, frame_name=frame)] * 2)[0] for tensor in state]
        test = op("LoopCond", op("Less", *heads[-2:]))
        switches = [op("Switch", head, test) for head in heads]
        variables = [op("Identity", switch[1]) for switch in switches]
        for head, following in zip(heads, advance(Scope(s.body, variables, variables[-1], repeats=True))):
            next(node for node in s.body.nodes if node.name == head.node).input[1] = op("NextIteration", following).name
        return [op("Exit", switch[0]) for switch in switches]

    def loop(self, s, form, number, x, first, second):
        tensors = [self.lower(x, s), s.variables[1]]
        return self.repeat(s, form, number, tensors, lambda inner: [self.lower(e, inner) for e in (first, second)])[0]

    def collect(self, s, form, number, item, following):
        def step(inner):
            pushed = inner.body.op("TensorListPushBack", inner.variables[2], self.lower(item, inner))
            return [self.lower(following, inner), inner.variables[1], pushed]

        empty = s.body.op("EmptyTensorList", s.const([-1, -1]), s.const(-1), element_dtype="float32")
        items = self.repeat(s, form, number, [*s.variables[:2], empty], step)[2]
        return s.body.op("Sum", s.body.op("TensorListStack", items, s.const(-1), element_dtype="float32"), s.const(1))

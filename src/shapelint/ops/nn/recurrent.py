"""LSTM and GRU cells, for one step or for a whole sequence. At each step, each row of the batch meets every weight."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from shapelint.registry import Results, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.rules.inputs import Inputs
from shapelint.types import Dim, Shape, divides, gt, simpler


class _Cell(NamedTuple):
    """The sizes that all of a cell's tensors are made of."""

    batch: Dim
    inputs: Dim
    units: Dim

    @staticmethod
    def of(c: InferenceContext, x: Shape, *states: Input) -> _Cell:
        """The cell that takes ``x``, whose last two dims are a batch of inputs, and these matrices of state."""
        batch, units = c.merge_all([state.ranked(2) for state in states], "the shapes of the cell's states")
        return _Cell(c.same(x[-2], batch, "the batch sizes of 'x' and of the state"), x[-1], units)

    @property
    def state(self) -> Shape:
        return Shape(self.batch, self.units)

    def with_gates(self, c: InferenceContext, weights: Input, bias: Input, gates: int) -> _Cell:
        """Check the parameters of ``gates`` gates, which see the input and the state side by side."""
        what = f"the shapes of '{weights.name}' and of the weights that this input and state need"
        rows, columns = c.merge(weights.ranked(2), Shape(self.inputs + self.units, gates * self.units), what)
        columns = c.same(bias.ranked(1)[0], columns, f"the length of '{bias.name}' and the columns of '{weights.name}'")
        message = "'{}' has {} columns, which {} gates cannot share"
        c.require(divides(gates, columns), message, weights.name, columns, gates)
        units = simpler(self.units, columns // gates)
        return _Cell(self.batch, simpler(self.inputs, rows - units), units)


# LSTM


class _Lstm(NamedTuple):
    """The inputs that all the LSTM ops have, apart from ``x``."""

    states: Inputs
    weights: Input
    bias: Input
    peepholes: Inputs

    def cell(self, c: InferenceContext, x: Shape, *more_states: Input) -> _Cell:
        return _Cell.of(c, x, *self.states, *more_states).with_gates(c, self.weights, self.bias, 4)


def _lstm(
    c: InferenceContext, cs_prev: Input, h_prev: Input, w: Input, b: Input, wci: Input, wcf: Input, wco: Input
) -> _Lstm:
    for peephole in (wci, wcf, wco):
        peephole.ranked(1)
    return _Lstm((cs_prev, h_prev), w, b, (wci, wcf, wco))


def _lstm_cell_cost(c: InferenceContext, results: Results, x: Input, w: Input) -> Shape:
    """Its gradient op has no products: those are nodes of their own."""
    return x.ranked(2)[:1] + w.ranked(2)


@defines("LSTMBlockCell", cost=_lstm_cell_cost)
def lstm_cell(c: InferenceContext, x: Input, lstm: _Lstm = derived(_lstm)) -> Shape:
    state = lstm.cell(c, x.ranked(2)).state
    c.require(gt(state.size, 0), "the cell's state must not be empty, but has shape {}", state)
    return state


@defines("LSTMBlockCellGrad")
def lstm_cell_grad(
    c: InferenceContext,
    x: Input,
    i: Input,
    cs: Input,
    f: Input,
    o: Input,
    ci: Input,
    co: Input,
    cs_grad: Input,
    h_grad: Input,
    lstm: _Lstm = derived(_lstm),
) -> list[Shape]:
    cell = lstm.cell(c, x.ranked(2), i, cs, f, o, ci, co, cs_grad, h_grad)
    return [cell.state, Shape(cell.batch, 4 * cell.units), *[peephole.ranked(1) for peephole in lstm.peepholes]]


def _lstm_sequence_cost(
    c: InferenceContext, results: Results, seq_len_max: Input, x: Input, w: Input, *, products: int = 1
) -> Shape:
    """A gradient has one product for the inputs and one for the weights."""
    return Shape(products, seq_len_max.scalar(), x.ranked(3)[1]) + w.ranked(2)


@defines("BlockLSTM BlockLSTMV2", cost=_lstm_sequence_cost)
def lstm_sequence(c: InferenceContext, seq_len_max: Input, x: Input, lstm: _Lstm = derived(_lstm)) -> Shape:
    steps = x.ranked(3)
    batch, _, units = lstm.cell(c, steps)
    for peephole in lstm.peepholes:
        units = c.same(peephole.ranked(1)[0], units, f"the length of '{peephole.name}' and the number of units")
    seq_len_max.ranked(0)
    return Shape(steps[0], batch, units)


@defines("BlockLSTMGrad BlockLSTMGradV2", cost=partial(_lstm_sequence_cost, products=2))
def lstm_sequence_grad(c: InferenceContext, seq_len_max: Input, x: Input, lstm: _Lstm = derived(_lstm)) -> list[Shape]:
    seq_len_max.ranked(0)
    steps, weights, bias = x.ranked(3), lstm.weights.ranked(2), lstm.bias.ranked(1)
    units = weights[1] // 4
    c.same(weights[0], steps[2] + units, "the rows of 'w' and the sizes of the input and the state together")
    c.same(bias[0] // 4, units, "the numbers of units in 'b' and in 'w'")
    states = [state.ranked(2) for state in lstm.states]
    peepholes = [peephole.ranked(1) for peephole in lstm.peepholes]
    return [steps, *states, weights, *peepholes, bias]


# GRU


def _gru(
    c: InferenceContext,
    x: Input,
    h_prev: Input,
    w_ru: Input,
    w_c: Input,
    b_ru: Input,
    b_c: Input,
    r: Input | None = None,
    u: Input | None = None,
    candidate: Input | None = named("c", default=None),
    d_h: Input | None = None,
) -> _Cell:
    """The gradient has more matrices of state."""
    cell = _Cell.of(c, x.ranked(2), h_prev, *filter(None, (r, u, candidate, d_h)))
    return cell.with_gates(c, w_ru, b_ru, 2).with_gates(c, w_c, b_c, 1)


def _gru_cost(c: InferenceContext, results: Results, x: Input, w_ru: Input, w_c: Input) -> Shape:
    return Shape(x.ranked(2)[0], w_ru.ranked(2).size + w_c.ranked(2).size)


@defines("GRUBlockCell", cost=_gru_cost)
def gru_cell(c: InferenceContext, cell: _Cell = derived(_gru)) -> Shape:
    return cell.state


@defines("GRUBlockCellGrad", cost=_gru_cost)
def gru_cell_grad(c: InferenceContext, cell: _Cell = derived(_gru)) -> list[Shape]:
    return [Shape(cell.batch, cell.inputs), cell.state, cell.state, Shape(cell.batch, 2 * cell.units)]

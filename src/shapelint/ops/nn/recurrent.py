"""LSTM and GRU cells, for one step or for a whole sequence."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, divides, gt, simpler

_PEEPHOLES = ("wci", "wcf", "wco")


class _Cell(NamedTuple):
    """The sizes that all of a cell's tensors are made of."""

    batch: Dim
    inputs: Dim
    units: Dim

    @staticmethod
    def of(c: InferenceContext, x: Shape, *states: str) -> _Cell:
        """The cell that takes ``x``, whose last two dims are a batch of inputs, and these matrices of state."""
        batch, units = c.merge_all([c.input(name, 2) for name in states], "the shapes of the cell's states")
        return _Cell(c.same(x[-2], batch, "the batch sizes of 'x' and of the state"), x[-1], units)

    @property
    def state(self) -> Shape:
        return Shape(self.batch, self.units)

    def with_gates(self, c: InferenceContext, weights: str, bias: str, gates: int) -> _Cell:
        """Check the parameters of ``gates`` gates, which see the input and the state side by side."""
        what = f"the shapes of '{weights}' and of the weights that this input and state need"
        rows, columns = c.merge(c.input(weights, 2), Shape(self.inputs + self.units, gates * self.units), what)
        columns = c.same(c.input(bias, 1)[0], columns, f"the length of '{bias}' and the columns of '{weights}'")
        c.require(divides(gates, columns), "'{}' has {} columns, which {} gates cannot share", weights, columns, gates)
        units = simpler(self.units, columns // gates)
        return _Cell(self.batch, simpler(self.inputs, rows - units), units)


def _lstm(c: InferenceContext, x: Shape, *states: str) -> _Cell:
    for name in _PEEPHOLES:
        c.input(name, 1)
    return _Cell.of(c, x, "cs_prev", "h_prev", *states).with_gates(c, "w", "b", 4)


@shape_fn("LSTMBlockCell")
def lstm_cell(c: InferenceContext) -> Shape:
    state = _lstm(c, c.input("x", 2)).state
    c.require(gt(state.size, 0), "the cell's state must not be empty, but has shape {}", state)
    return state


@shape_fn("LSTMBlockCellGrad")
def lstm_cell_grad(c: InferenceContext) -> list[Shape]:
    cell = _lstm(c, c.input("x", 2), "i", "cs", "f", "o", "ci", "co", "cs_grad", "h_grad")
    return [cell.state, Shape(cell.batch, 4 * cell.units), *[c.input(name, 1) for name in _PEEPHOLES]]


@shape_fn("BlockLSTM", "BlockLSTMV2")
def lstm_sequence(c: InferenceContext) -> Shape:
    x = c.input("x", 3)
    batch, _, units = _lstm(c, x)
    for name in _PEEPHOLES:
        units = c.same(c.input(name, 1)[0], units, f"the length of '{name}' and the number of units")
    c.scalars("seq_len_max")
    return Shape(x[0], batch, units)


@shape_fn("BlockLSTMGrad", "BlockLSTMGradV2")
def lstm_sequence_grad(c: InferenceContext) -> list[Shape]:
    c.scalars("seq_len_max")
    x, (rows, columns) = c.input("x", 3), c.input("w", 2)
    c.same(rows, x[2] + columns // 4, "the rows of 'w' and the sizes of the input and the state together")
    c.same(c.input("b", 1)[0] // 4, columns // 4, "the numbers of units in 'b' and in 'w'")
    ranks = {"x": 3, "cs_prev": 2, "h_prev": 2, "w": 2, "wci": 1, "wcf": 1, "wco": 1, "b": 1}
    return [c.input(name, rank) for name, rank in ranks.items()]


def _gru(c: InferenceContext, *states: str) -> _Cell:
    cell = _Cell.of(c, c.input("x", 2), "h_prev", *states)
    return cell.with_gates(c, "w_ru", "b_ru", 2).with_gates(c, "w_c", "b_c", 1)


@shape_fn("GRUBlockCell")
def gru_cell(c: InferenceContext) -> Shape:
    return _gru(c).state


@shape_fn("GRUBlockCellGrad")
def gru_cell_grad(c: InferenceContext) -> list[Shape]:
    cell = _gru(c, "r", "u", "c", "d_h")
    return [Shape(cell.batch, cell.inputs), cell.state, cell.state, Shape(cell.batch, 2 * cell.units)]

import pytest

from shapelint.testing import assert_fails, assert_infers

LSTM = "[b,?]; [b,?]; [7,16]; [4]; [4]; [4]; [16]"
GRU = "[b,?]; [?,?]; [7,8]; [7,4]; [8]; [4]"


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "attrs"),
    [
        ("LSTMBlockCell", f"[b,3]; {LSTM}", "; ".join(["[b,4]"] * 7), {}),
        ("BlockLSTM", f"[]; [t,b,3]; {LSTM}", "; ".join(["[t,b,4]"] * 7), {}),
        ("GRUBlockCellGrad", f"{GRU}; [...]; [...]; [...]; [...]", "[b,3]; [b,4]; [b,4]; [b,8]", {}),
        (
            "CudnnRNN",
            "[t,b,3]; [2,b,u]; [2,b,u]; [p]",
            "[t,b,2*u]; [2,b,u]; [2,b,u]; [...]",
            {"direction": "bidirectional"},
        ),
        (
            "CudnnRNNV3",
            "[b,t,3]; [b,1,u]; []; [p]; [b]",
            "[b,t,u]; [b,1,u]; []; [...]; [...]",
            {"rnn_mode": "gru", "time_major": False},
        ),
        ("CudnnRNNParamsToCanonical", "[]; []; []; [p]", "[?,?]; [?]", {"num_params": 1}),
        ("CTCLoss", "[t,?,n]; [k,2]; [k]; [b]", "[b]; [t,b,n]", {}),
        ("CTCGreedyDecoder", "[t,b,n]; [b]", "[_k,2]; [_k]; ={b,?}; [b,1]", {}),
        (
            "CTCBeamSearchDecoder",
            "[t,b,n]; [b]",
            "[_j,2]; [_k,2]; [_j]; [_k]; [2]; [2]; [b,2]",
            {"beam_width": 4, "top_paths": 2},
        ),
    ],
)
def test_infers(op, inputs, outputs, attrs):
    assert_infers(op, inputs, outputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "message", "attrs"),
    [
        ("LSTMBlockCell", "[b,3]; [b,4]; [b,4]; [8,16]; [4]; [4]; [4]; [16]", "the shapes of 'w'", {}),
        ("BlockLSTM", "[]; [t,b,3]; [b,4]; [b,4]; [7,16]; [5]; [4]; [4]; [16]", "the length of 'wci'", {}),
        ("GRUBlockCell", "[b,3]; [b,4]; [7,8]; [7,4]; [8]; [5]", "the length of 'b_c'", {}),
        ("CudnnRNN", "[t,2,3]; [1,4,u]; [1,4,u]; [p]", "batch sizes", {}),
        ("CTCLoss", "[t,b,n]; [k,3]; [k]; [b]", "3 against 2", {}),
        ("CTCGreedyDecoder", "[4,1,n]; ={5}", "only 4 time steps", {}),
        ("CTCGreedyDecoder", "[t,b,3]; [b]", "blank_index", {"blank_index": 3}),
    ],
)
def test_fails(op, inputs, message, attrs):
    assert_fails(op, inputs, message, **attrs)

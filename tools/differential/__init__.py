"""A seeded differential run of shapelint's shape functions against TensorFlow's kernels.

Small nodes are made up, run in TensorFlow, and then analysed with their inputs blurred in several ways. Whatever
shapelint says must be true of the run, and a case that fits its contract must not fail. From the repository's
root, with the extras ``test`` and ``tensorflow``:

    python -m tools.differential --cases 40 --seed 1 --only '^Conv'

``--probe`` also runs the neighbours of a working case that shapelint refuses, which tests each check on its own.
``--record FILE`` writes a sample of TensorFlow's answers, as in ``tests/tools/answers.jsonl``.
``tools.differential.programs`` does the same for whole programs, and ``tools.differential.proofs`` attacks the proofs.
"""

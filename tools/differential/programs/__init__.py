"""A seeded differential run of whole programs, which tests what a contract promises.

Each program is a short random chain of the idioms of model code, on inputs of open sizes. TensorFlow runs it on
requests that fit its contract, with integers at the ends of their ranges, and on others. A request that fits must run,
or stop at an unproved node. A run that succeeds must meet the requirements, and every tensor must fit its shape and
its range. From the repository's root, with the extras ``test`` and ``tensorflow``:

    python -m tools.differential.programs --programs 300 --seed 1 --only 'array|loop'

``--keep DIR`` writes the graph of each program with a finding. ``--programs 1`` with its seed runs one again.
"""

"""A seeded attack on the ops that have a proof: it looks for a request that fits a fully proved contract and fails.

A node that runs is changed in each attr, dtype, shape and constant, and analysed with open and with fixed sizes. Where
the contract is fully proved, TensorFlow runs that very graph on requests at the ends of its conditions and ranges. Each
must succeed, with the shapes, values and ranges that were claimed. From the repository's root, with the extras ``test``
and ``tensorflow``:

    python -m tools.differential.proofs --only '^Gather'
    TF_ENABLE_ONEDNN_OPTS=0 python -m tools.differential.proofs --only 'Conv|Pool' --cases 1000 --seed 1

An example shows a constant as ``int32[2]={0, 1}``, and a fed input as its declaration and what was sent:
``int32[?] <- [2]={0, 1}``. Elements repeat to fill their shape.

The exit status is 1 if anything was found, and 2 if no proved request ran at all or the run was interrupted.
"""

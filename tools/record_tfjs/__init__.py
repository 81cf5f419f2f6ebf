"""Record where TF.js agrees with TensorFlow, by running small nodes in both.

From the repository's root, with the extras ``test`` and ``tensorflow``, and Node:

    npm install --prefix ../tfjs @tensorflow/tfjs
    python -m tools.record_tfjs ../tfjs

Each op is tried in rounds, until a whole round of new nodes has none that is vouched for by the rounds before it
and yet disagrees. An op that never gets there is not vouched for at all.

``--check`` records nothing. It holds the recording against new nodes, for which it wants another ``--seed``.
"""

"""The ops of StableHLO, and the lowering of a module to functions that are made of them."""

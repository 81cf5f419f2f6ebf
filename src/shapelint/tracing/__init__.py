"""Going upstream from a tensor, across calls, once a walk is done: to what computes it, or one of its sizes."""

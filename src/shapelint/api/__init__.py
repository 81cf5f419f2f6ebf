"""The library's entry points, and what turns their arguments into an analysis."""

"""The float rules, which the ops' definitions name."""

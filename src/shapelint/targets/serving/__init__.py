"""TF Serving. The facts come from its source, and were not seen in a running server."""

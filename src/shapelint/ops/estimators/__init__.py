"""The special-purpose ops of ready-made estimators."""

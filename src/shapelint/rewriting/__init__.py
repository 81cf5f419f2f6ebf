"""The passes that rewrite a whole model. Each takes an `Edition` and gives another, so a refusal changes nothing."""

"""Making sparse or ragged features from batches of others."""

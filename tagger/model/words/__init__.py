"""Words as the model sees them: their spellings, and its vocabulary."""

"""Run a model: over lattices, lists of words, texts and files."""

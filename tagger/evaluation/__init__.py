"""How good a tagger is, where it fails, and why it chose a tag."""

"""How good a tagger is, and where it fails."""

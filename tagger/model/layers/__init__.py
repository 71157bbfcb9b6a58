"""The layers beside the main tag: lemmas, fine tags and features."""

"""Formats that are only lines of words: `text`, `lines`, `tokens`, `slash` and `vertical`."""

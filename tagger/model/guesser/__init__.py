"""P(tag | spelling), for words that are rare or new."""

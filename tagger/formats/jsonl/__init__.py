"""`jsonl` and `json`: an object for each sentence or document, a line each or in an array."""

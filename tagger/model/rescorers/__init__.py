"""Networks that read the whole sentence, and reweigh its emissions before the search."""

"""An evaluation as its user gets it: tables, a page, and a list of errors."""

"""Evaluations and models as their user gets them: tables, pages, lists of errors, summaries."""

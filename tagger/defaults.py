"""Defaults that the command line shows without loading the library."""

REFINEMENT_ROUNDS = 2
INDUCTION_ROUNDS = 8
TEACHER = "FacebookAI/xlm-roberta-base"

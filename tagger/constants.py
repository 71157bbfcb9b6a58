"""The version and the defaults, which the command line shows without loading the library."""

__version__ = "0.3.0"

REFINEMENT_ROUNDS = 2
INDUCTION_ROUNDS = 8
TEACHER = "FacebookAI/xlm-roberta-base"

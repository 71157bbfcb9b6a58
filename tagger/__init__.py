"""A part-of-speech tagger built on hidden Markov models."""

from tagger.errors import TaggerError
from tagger.version import __version__

__all__ = ["TaggerError", "__version__"]

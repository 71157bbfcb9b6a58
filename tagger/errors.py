"""The errors that this package raises on purpose."""


class TaggerError(Exception):
    """Bad input. The message names the cause and the way out."""


class CorpusError(TaggerError):
    """A corpus, lexicon or tag map that cannot be read or written."""


class ModelError(TaggerError):
    """A model file that cannot be used."""

"""The errors that this package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class TaggerError(Exception):
    """Bad input. The message names the cause and the way out."""


class CorpusError(TaggerError):
    """A corpus, lexicon or tag map that cannot be read or written."""


class ModelError(TaggerError):
    """A model file that cannot be used."""


class MissingExtraError(TaggerError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error}; install the {extra} extra: pip install "tagger[{extra}]", '
            f'or in a checkout, pip install ".[{extra}]"'
        ) from error

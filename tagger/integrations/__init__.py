"""Adapters for other libraries. Each is imported only by those who use it."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagger.errors import TaggerError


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

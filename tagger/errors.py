"""The errors that this package raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

# As in pyproject.toml.
EXTRAS = {
    "spacy": ["spacy>=3.8.2"],
    "dask": ["dask[distributed]>=2025.1"],
    "cjk": ["wordfreq>=3.1"],
    "distill": ["torch>=2.13", "transformers>=5"],
}


class TaggerError(Exception):
    """Bad input. The message names the cause and the way out."""


class CorpusError(TaggerError):
    """A corpus, lexicon or tag map that cannot be read or written."""


class ModelError(TaggerError):
    """A model file that cannot be used."""


class DownloadError(TaggerError):
    """A treebank that could not be fetched whole and unchanged."""


class HMMError(TaggerError, ValueError):
    """A table, sequence or option that does not fit a model of `tagger.hmm`."""


class ImpossibleSequenceError(HMMError):
    """A sequence of probability zero, which has no path and no posteriors."""

    def __init__(self, which: str = "the sequence") -> None:
        super().__init__(which)

    def __str__(self) -> str:
        return (
            f"{self.args[0]} is impossible under this model: every path meets a zero in the "
            "tables. forward() shows where; estimating with smoothing avoids such zeros"
        )


class MissingExtraError(TaggerError, ImportError):
    """An optional dependency is not installed."""


class DictionaryWarning(UserWarning):
    """A dictionary that is missing, or hardly fits the corpus."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice.

    It names the extra's own requirements. This package is on no index, so a command with its name
    could fetch a stranger's.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        requirements = " ".join(f'"{each}"' for each in EXTRAS[extra])
        raise MissingExtraError(
            f"{error}; this needs the {extra} extra. Install it with: pip install {requirements}"
        ) from error


def check_count(name: str, value: int) -> None:
    if not hasattr(value, "__index__") or value < 0:
        raise TaggerError(f"{name} must be a whole number from 0 up, not {value!r}")

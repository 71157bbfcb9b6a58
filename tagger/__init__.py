"""A part-of-speech tagger built on hidden Markov models.

Names are imported on first use, so that each command loads only what it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tagger.constants import __version__
from tagger.errors import TaggerError

if find_spec("tagger._runtime") is None:
    raise ImportError(
        f"the copy of tagger in {__path__[0]} is not compiled. Run `pip install -e .` in its "
        "checkout, or leave the checkout to use an installed copy."
    )

if TYPE_CHECKING:
    from tagger.api import Tagger
    from tagger.cross_validation import cross_validate
    from tagger.decoding.results import Token
    from tagger.formats.reader import read_corpus
    from tagger.integrations.penn import pos_tag, pos_tag_sents
    from tagger.reports.report import evaluate

__all__ = [
    "Tagger",
    "TaggerError",
    "Token",
    "__version__",
    "cross_validate",
    "evaluate",
    "pos_tag",
    "pos_tag_sents",
    "read_corpus",
]
_MODULES = {
    "Tagger": "api",
    "Token": "decoding.results",
    "cross_validate": "cross_validation",
    "evaluate": "reports.report",
    "pos_tag": "integrations.penn",
    "pos_tag_sents": "integrations.penn",
    "read_corpus": "formats.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

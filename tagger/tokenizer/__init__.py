"""Splitting running text into sentences and words, in the manner of a training corpus.

Text flows through pieces -> sentences -> tokens -> multiwords, which `splitting` drives. Each
stage puts its doubtful points to a `boundary_classifier`, whose weights `learning` finds. Stored weights hold
only for the features that they were learned with, so models must be retrained when a feature changes.
"""

from typing import TYPE_CHECKING, Any

from tagger.tokenizer.conventions import Habits
from tagger.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tagger.tokenizer.learning import learn_habits

__all__ = ["Habits", "Tokenizer", "learn_habits"]


def __getattr__(name: str) -> Any:
    # Tagging never learns, and should not wait for these imports.
    if name == "learn_habits":
        from tagger.tokenizer.learning import learn_habits

        return learn_habits
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

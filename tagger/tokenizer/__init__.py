"""Splitting running text into sentences and words, in the manner of a training corpus.

Text flows through pieces -> sentences -> tokens -> words, which `splitting` drives. Doubtful
points go to the `boundary_classifier`. Tokens are taken apart by the rules of `multiwords` or by
the `segmenter`, and `edits` respells the parts. `learning` finds all this in a corpus. Stored
weights hold only for the features that they were learned with: see `Conventions.edition`.
"""

from typing import TYPE_CHECKING, Any

from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.splitting import Tokenizer

if TYPE_CHECKING:
    from tagger.tokenizer.learning import learn_conventions

__all__ = ["Conventions", "Tokenizer", "learn_conventions"]


def __getattr__(name: str) -> Any:
    # Tagging never learns, and should not wait for these imports.
    if name == "learn_conventions":
        from tagger.tokenizer.learning import learn_conventions

        return learn_conventions
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""A `Tagger` as one of NLTK's."""

from collections.abc import Iterable, Sequence
from threading import local
from typing import Any

from nltk.tag.sequential import SequentialBackoffTagger

from tagger.api import Tagger
from tagger.decoding.results import Pairs
from tagger.files import StrPath
from tagger.integrations.penn import TreebankTokens, pos_tag, pos_tag_sents

__all__ = ["NltkTagger", "pos_tag", "pos_tag_sents"]


class NltkTagger(SequentialBackoffTagger):
    """An `nltk.TaggerI` that can stand anywhere in a chain of back-off taggers.

    `model` is a `Tagger`, or what `Tagger.load` takes. A `backoff` tagger decides the words that
    the model has never seen; where it has no answer either, the model's guess stands.
    """

    def __init__(
        self, model: Tagger | StrPath | None = None, backoff: SequentialBackoffTagger | None = None
    ) -> None:
        super().__init__(backoff)
        self.tagger = model if isinstance(model, Tagger) else Tagger.load(model)
        self._treebank_tokens = TreebankTokens(self.tagger)
        self._latest = _Latest()

    def tag(self, tokens: Iterable[str]) -> Pairs:
        if isinstance(tokens, str):
            raise TypeError("expected a list of words, not one string")
        pairs = self._treebank_tokens.tag(list(tokens))
        return pairs if self.backoff is None else super().tag([word for word, _ in pairs])

    def choose_tag(self, tokens: Sequence[str], index: int, history: Sequence[str]) -> str:
        """NLTK asks for one word at a time, so the whole sentence is tagged once and kept."""
        latest = self._latest
        # A list may have been edited since the last pass over it; each pass has a new history.
        if not (tokens is latest.tokens and (history is latest.history or type(tokens) is tuple)):
            latest.pairs = self._treebank_tokens.tag(list(tokens))
            latest.tokens, latest.history = tokens, history
        word, own = latest.pairs[index]
        if self.backoff is not None and self._treebank_tokens.is_guessed(word):
            return self.backoff.tag_one(tokens, index, history) or own
        return own

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tagger, self.backoff)

    def __repr__(self) -> str:
        return f"<NltkTagger: {self.tagger!r}>"


class _Latest(local):
    """The sentence that this thread last asked about."""

    tokens: Any = None
    history: Any = None
    pairs: Any = None

"""A `Tagger` as one of NLTK's."""

from collections.abc import Iterable, Sequence
from threading import local
from typing import Any

from nltk.tag.sequential import SequentialBackoffTagger

from tagger.api import Tagger
from tagger.corpus.sentences import batches_of
from tagger.files import StrPath
from tagger.integrations.penn import pos_tag, pos_tag_sents
from tagger.model.results import Pairs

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
        self._latest = _Latest()

    def tag(self, tokens: Iterable[str]) -> Pairs:
        pairs = self.tagger.tag(tokens)
        return pairs if self.backoff is None else super().tag([word for word, _ in pairs])

    def tag_sents(self, sentences: Iterable[Iterable[str]]) -> list[Pairs]:
        if self.backoff is None:
            return self.tagger.tag_sents(sentences)
        return super().tag_sents(sentences)

    def choose_tag(self, tokens: Sequence[str], index: int, history: Sequence[str]) -> str:
        """NLTK asks for one word at a time, so the whole sentence is tagged once and kept."""
        latest = self._latest
        # A list may have been edited since the last pass over it; each pass has a new history.
        if not (tokens is latest.tokens and (history is latest.history or type(tokens) is tuple)):
            [batch] = batches_of([tokens])
            latest.tagging = self.tagger.tag_batch(batch)
            latest.tokens, latest.history = tokens, history
        tagging = latest.tagging
        own = tagging.names[tagging.tags[index]]
        if self.backoff is not None and tagging.guessed[index]:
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
    tagging: Any = None

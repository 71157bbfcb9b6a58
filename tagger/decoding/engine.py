"""A model that is ready to run. `Tagger` adds the public methods to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

from tagger.corpus.batch import Batch, Tagging
from tagger.corpus.tag_column import TagColumn
from tagger.decoding.list_tagging import ListTagger
from tagger.decoding.results import Token, tokens_of
from tagger.decoding.tagging import Request, tag_batch
from tagger.model.layers import LayerNames, lacking, named_layers
from tagger.model.model import Model, Parameters

if TYPE_CHECKING:
    from tagger.tokenizer import Tokenizer

# So few words are tagged sooner as lists than as a batch, which has a fixed cost.
FEW_WORDS = 400


class Engine:
    """Threads may share it, since each caller borrows a workspace of its own.

    There are only ever as many workspaces as there have been callers at once.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.model = Model(parameters)
        self._idle = [ListTagger(self.model)]
        self._idle[0].decoder.warm()

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.model.tags)

    @property
    def column(self) -> TagColumn:
        """The CoNLL-U column that it was trained on, if it was."""
        return self.model.parameters.column

    @cached_property
    def layers(self) -> tuple[str, ...]:
        """Those of lemma, xpos and feats that it predicts beside its tags."""
        layers = self.model.parameters.layers
        return layers.names if layers else ()

    def choose_layers(self, layers: LayerNames) -> tuple[str, ...]:
        """The names that "all", "none", "lemma,feats" or a list stands for, if it has them."""
        names = named_layers(layers)
        if names is None and not self.layers:
            raise lacking(None, ())
        for name in names or ():
            if name not in self.model.annotator.names:
                raise lacking(name, self.layers)
        return self.layers if names is None else names

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from tagger.tokenizer import Tokenizer

        return Tokenizer(self.model.parameters.conventions, self.model.parameters.lexicon.words)

    def tag_batch(self, batch: Batch, request: Request = Request()) -> Tagging:  # noqa: B008
        """Tag sentences that are held as arrays. Files are tagged this way."""
        with self._borrowed() as workspace:
            return tag_batch(self.model, workspace.decoder, batch, request)

    def tokens(self, batch: Batch, request: Request) -> list[list[Token]]:
        """The tagged sentences of running text."""
        plain, offsets = request.decoder == "viterbi" and not request.confidence, batch.offsets
        if len(batch.words) > FEW_WORDS or not plain or offsets is None:
            return tokens_of(batch, self.tag_batch(batch, request))
        words, workspace = batch.words.strings(), self._take()
        sentences = [
            workspace.tokens(words[first:stop], request.layers, offsets[first:stop]) or []
            for first, stop in pairwise(batch.bounds.tolist())
        ]
        self._idle.append(workspace)
        return sentences

    def _take(self) -> ListTagger:
        try:
            return self._idle.pop()
        except IndexError:
            return ListTagger(self.model)

    @contextmanager
    def _borrowed(self) -> Iterator[ListTagger]:
        workspace = self._take()
        yield workspace
        self._idle.append(workspace)

    def __reduce__(self) -> tuple[type[Self], tuple[Parameters]]:
        return type(self), (self.model.parameters,)

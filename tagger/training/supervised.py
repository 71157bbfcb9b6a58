"""Train a model from tagged sentences."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.corpus.parsing import LAYERS
from tagger.corpus.tag_column import TagColumn, check_column
from tagger.errors import CorpusError, TaggerError
from tagger.model.layers.names import LayerNames, named_layers
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters
from tagger.model.settings import Settings
from tagger.parallel import THIS_THREAD, Workers
from tagger.tokenizer import learn_conventions
from tagger.training.guesser import train_guesser
from tagger.training.indexing import index_corpus
from tagger.training.maximum_likelihood import count_corpus, with_plain_quote
from tagger.training.word_list import Entries, with_listed_tags, with_word_list

# A smaller share of unlabelled tokens teaches too little to be worth the time, and is passed over.
FEW_GAPS = 0.01
# From so many labelled tokens the guesser is good enough that a new word needs few candidates.
MANY_TOKENS = 100_000


def train(
    sentences: Iterable[Any],
    *,
    preset: str = "fast",
    order: int = 2,
    column: TagColumn = None,
    layers: LayerNames = "all",
    lexicon: Entries | None = None,
    workers: Workers = THIS_THREAD,
) -> Parameters:
    """See `Tagger.train`."""
    if preset not in ("fast", "accurate"):
        raise TaggerError(f"unknown preset {preset!r}; choose fast or accurate")
    if isinstance(order, bool) or not isinstance(order, int | np.integer) or order not in (1, 2):
        raise TaggerError(f"the order must be 1 or 2, not {order!r}")
    column = check_column(column)
    named = named_layers(layers)
    corpus, found = index_corpus(sentences, column, workers, LAYERS if named is None else named)
    name = getattr(sentences, "name", "the corpus")
    parameters = train_indexed(corpus, found or column, preset, int(order), named, name, lexicon)
    if preset == "accurate" or parameters.counts.word_tags.weights.sum() < MANY_TOKENS:
        return parameters
    few = min(parameters.settings.max_candidates, math.ceil(1.2 * len(corpus.tags) ** 0.5))
    return parameters._replace(settings=parameters.settings._replace(max_candidates=max(few, 5)))


def train_indexed(
    corpus: IndexedCorpus,
    column: TagColumn,
    preset: str = "fast",
    order: int = 2,
    required_layers: Sequence[str] | None = None,
    name: str = "the corpus",
    entries: Entries | None = None,
) -> Parameters:
    _require_tags(corpus, column, name)
    lexicon = None
    if entries:
        corpus, lexicon = with_listed_tags(corpus, entries)
    parameters = _estimate(corpus, column, Settings(order=order), lexicon)
    if preset == "accurate":
        from tagger.training.network.examples import with_network

        parameters = with_network(parameters, corpus)
    if corpus.layers or required_layers:
        from tagger.training.layers import layers_of

        parameters = parameters._replace(layers=layers_of(corpus, column, required_layers, name))
    return parameters


def _require_tags(corpus: IndexedCorpus, column: TagColumn, name: str) -> None:
    """`name` is what an error calls the corpus."""
    if not len(corpus.word_ids):
        raise CorpusError(f"{name}: there are no sentences to train on")
    if not corpus.tags:
        where = f"its {column} column is empty" if column else "no word has a tag"
        raise CorpusError(
            f"{name}: {where}. Choose another column with --column, or learn from untagged "
            "text with `tagger refine` or `tagger induce`"
        )


def _estimate(
    corpus: IndexedCorpus, column: TagColumn, settings: Settings, lexicon: Lexicon | None
) -> Parameters:
    counts = count_corpus(corpus, settings)
    guesser = train_guesser(counts, settings)
    parameters = Parameters(
        with_plain_quote(counts),
        guesser,
        Lexicon.of({}, counts.tags),
        settings,
        learn_conventions(corpus),
        column,
    )
    if lexicon is not None:
        parameters = with_word_list(parameters, lexicon)
    if not (gaps := np.mean(corpus.tag_ids == UNLABELLED)):
        return parameters
    from tagger.training.unsupervised.refinement import learn_hidden_tags
    from tagger.training.unsupervised.suggestion import checked_tokens

    parameters = parameters._replace(checked=checked_tokens(corpus))
    return parameters if gaps < FEW_GAPS else learn_hidden_tags(parameters, corpus)

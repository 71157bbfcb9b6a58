"""Train a model from tagged sentences."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from os import PathLike
from typing import Any

import numpy as np

from tagger.corpus.batch import UNLABELLED, IndexedCorpus
from tagger.corpus.parsing import LAYERS
from tagger.corpus.tag_column import TagColumn, check_column
from tagger.errors import CorpusError, TaggerError
from tagger.formats.reader import Corpus
from tagger.model.layers import LayerNames, named_layers
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters
from tagger.model.settings import Settings
from tagger.model.words.dictionary import Dictionary
from tagger.model.words.spelling import has_dotless_i
from tagger.parallel import THIS_THREAD, Workers
from tagger.tokenizer import learn_conventions
from tagger.training.dictionary import Language
from tagger.training.guesser import train_guesser
from tagger.training.indexing import index_corpora, select
from tagger.training.maximum_likelihood import count_corpus, with_plain_quote
from tagger.training.word_list import TagsByWord, with_listed_tags, with_word_list

# A smaller share of unlabelled tokens teaches too little to be worth the time, and is passed over.
FEW_GAPS = 0.01
# From so many labelled tokens the guesser is good enough that a new word needs few candidates.
MANY_TOKENS = 100_000
NO_LANGUAGE = Language()


def train(
    sentences: Iterable[Any],
    *,
    preset: str = "fast",
    order: int = 2,
    column: TagColumn = None,
    layers: LayerNames = "all",
    lexicon: TagsByWord | None = None,
    language: Language = NO_LANGUAGE,
    companions: Iterable[Iterable[Any]] = (),
    workers: Workers = THIS_THREAD,
) -> Parameters:
    """See `Tagger.train`."""
    if preset not in ("fast", "accurate"):
        raise TaggerError(f"unknown preset {preset!r}; choose fast or accurate")
    if isinstance(order, bool) or not isinstance(order, int | np.integer) or order not in (1, 2):
        raise TaggerError(f"the order must be 1 or 2, not {order!r}")
    column = check_column(column)
    named = named_layers(layers)
    corpora = [sentences, *companions]
    if isinstance(companions, Corpus) or any(isinstance(c, str | PathLike) for c in corpora[1:]):
        raise TypeError("companions must be a list of corpora, such as [read_corpus(path)]")
    corpus, found, sizes = index_corpora(
        corpora, column, workers, LAYERS if named is None else named
    )
    column, name = found or column, getattr(sentences, "name", "the corpus")
    members = _members(corpus, sizes) if len(sizes) > 1 else []
    for number, member in enumerate(members):
        own = getattr(corpora[number], "name", f"companion {number}") if number else name
        _require_tags(member, column, own)
        _require_same_tags(member, members[0], own)
    parameters = train_indexed(
        corpus,
        column,
        preset=preset,
        order=int(order),
        required_layers=named,
        name=name,
        entries=lexicon,
        language=language,
        sizes=sizes,
    )
    if preset == "accurate" or parameters.counts.word_tags.weights.sum() < MANY_TOKENS:
        return parameters
    few = min(parameters.settings.max_candidates, math.ceil(1.2 * len(corpus.tags) ** 0.5))
    return parameters._replace(settings=parameters.settings._replace(max_candidates=max(few, 5)))


def train_indexed(
    corpus: IndexedCorpus,
    column: TagColumn,
    *,
    preset: str = "fast",
    order: int = 2,
    required_layers: Sequence[str] | None = None,
    name: str = "the corpus",
    entries: TagsByWord | None = None,
    language: Language = NO_LANGUAGE,
    sizes: Sequence[int] = (),
) -> Parameters:
    """`sizes` are the numbers of sentences of the main corpus and of each companion after it."""
    _require_tags(corpus, column, name)
    lexicon = None
    if entries:
        corpus, lexicon = with_listed_tags(corpus, entries)
    settings = Settings(order=order, dotless_i=has_dotless_i(corpus.words))
    counts, tables = count_corpus(corpus, settings), language.dictionary(settings.dotless_i)
    entered = [(word, "", 0) for word in lexicon.words.strings()] if lexicon else []
    parameters = Parameters(
        with_plain_quote(counts),
        train_guesser(counts, settings, dictionary=tables),
        Lexicon.of({}, counts.tags),
        settings,
        learn_conventions(corpus, chain(entered, language.forms())),
        column,
        provenance=language.provenance,
        dictionary=tables,
    )
    if lexicon is not None:
        parameters = with_word_list(parameters, lexicon)
    if (corpus.tag_ids == UNLABELLED).any():
        parameters = _with_untagged(parameters, corpus)
    if preset == "accurate":
        from tagger.training.network import with_network

        parameters = with_network(parameters, corpus)
    if corpus.layers or required_layers:
        from tagger.training.layers import layers_of

        main, *companions = _members(corpus, sizes) if len(sizes) > 1 else [corpus]
        dictionary = Dictionary(tables) if tables else None
        layers = layers_of(main, column, required_layers, name, dictionary, companions)
        parameters = parameters._replace(layers=layers)
    return parameters


def _with_untagged(parameters: Parameters, corpus: IndexedCorpus) -> Parameters:
    from tagger.training.unsupervised.refinement import learn_hidden_tags
    from tagger.training.unsupervised.suggestion import checked_tokens

    parameters = parameters._replace(checked=checked_tokens(corpus))
    few = np.mean(corpus.tag_ids == UNLABELLED) < FEW_GAPS
    return parameters if few else learn_hidden_tags(parameters, corpus)


def _members(corpus: IndexedCorpus, sizes: Sequence[int]) -> list[IndexedCorpus]:
    """The corpora that were joined, with the words and tags of the whole."""
    return [select(corpus, np.arange(*ends)) for ends in pairwise([0, *accumulate(sizes)])]


def _require_same_tags(companion: IndexedCorpus, main: IndexedCorpus, name: str) -> None:
    tags = companion.tag_ids[companion.tag_ids != UNLABELLED]
    strangers = tags[~np.isin(tags, main.tag_ids)]
    if 2 * len(strangers) > len(tags):
        raise CorpusError(
            f"{name}: most of this companion's tags, such as {main.tags[strangers[0]][:40]!r}, are "
            "not among the main corpus's. Both need the same tagset; --column chooses it"
        )


def _require_tags(corpus: IndexedCorpus, column: TagColumn, name: str) -> None:
    """`name` is what an error calls the corpus."""
    if not len(corpus.word_ids):
        raise CorpusError(f"{name}: there are no sentences to train on")
    if (corpus.tag_ids == UNLABELLED).all():
        where = f"its {column} column is empty" if column else "no word has a tag"
        raise CorpusError(
            f"{name}: {where}. Choose another column with --column, or learn from untagged "
            "text with `tagger refine` or `tagger induce`"
        )

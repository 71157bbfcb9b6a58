"""Make a model from gold sentences followed by model-labelled ones."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, Spans
from tagger.lattice.lattice import Columns
from tagger.model.counts import totals
from tagger.model.layers.forms import families_of, with_tags
from tagger.model.layers.parameters import Layers, MorphologyWeights
from tagger.model.model import Parameters
from tagger.model.rescorers.student.weights import StudentWeights
from tagger.model.words.dictionary import Dictionary, DictionaryTables
from tagger.training.distill.labelling import Labelled
from tagger.training.guesser import train_guesser
from tagger.training.indexing import select
from tagger.training.layers import train_layers
from tagger.training.maximum_likelihood import count_corpus, with_plain_quote

# More text would make the transitions and the layers larger and slower to load, for little gain.
MAX_TRIGRAM_TOKENS, MAX_LAYER_TOKENS = 2_200_000, 2_000_000
MAX_GUESSER_EXAMPLES = 20_000
# Gold counts once more for each so many model-labelled tokens, up to a limit.
TOKENS_PER_GOLD_REPEAT, MAX_GOLD_REPEATS = 1_000_000, 5
# A state of its own needs as many sightings again for each so many tokens.
TOKENS_PER_SIGHTING = 400_000
LEAST_ANALYSIS_SHARE = 1e-5
# The settings that go with a student. It can rescue tags that the word alone makes very unlikely.
WITH_STUDENT: dict[str, Any] = {
    "candidate_floor": 2e-4,
    "beam": 0.01,
    "chain_power": 0.12,
    "word_power": 0,
    "network_power": 0.8,
    "confidence_power": 1,
    "ready_words": 16_000,
}


class Analyses(NamedTuple):
    """Some rows of a morphology, in rising order, and their labels in each of its layers."""

    rows: Ints
    labels: dict[str, Longs]


class TrainingText(NamedTuple):
    """Its words are numbered commonest first, and the model may keep the first `public_words`."""

    labelled: Labelled
    gold_sentences: int
    public_words: int

    @classmethod
    def of(cls, labelled: Labelled, gold_sentences: int, allowed: Flags) -> "TrainingText":
        """The model may keep the gold's words, and the `allowed` ones."""
        corpus = labelled.corpus
        counts = np.bincount(corpus.word_ids, minlength=len(corpus.words))
        public = allowed & (counts > 0)
        public[corpus.word_ids[: corpus.bounds[gold_sentences]]] = True
        order = np.lexsort((-counts, ~public))
        numbers = np.argsort(order).astype(np.int32)
        words = [corpus.words[word] for word in order[counts[order] > 0].tolist()]
        corpus = replace(corpus, words=words, word_ids=numbers[corpus.word_ids])
        return cls(labelled._replace(corpus=corpus), gold_sentences, int(public.sum()))

    @property
    def gold_tokens(self) -> int:
        return int(self.labelled.corpus.bounds[self.gold_sentences])

    def head(self, tokens: int, gold_repeats: int = 1) -> IndexedCorpus:
        """The gold, and then whole sentences up to so many more tokens."""
        corpus = self.labelled.corpus
        stop = np.searchsorted(corpus.bounds, self.gold_tokens + tokens, "right") - 1
        repeated = np.tile(np.arange(self.gold_sentences), gold_repeats - 1)
        return select(corpus, np.append(repeated, np.arange(stop)))


def estimate_hmm(text: TrainingText, plain: Parameters) -> Parameters:
    """The `plain` model of the gold gives the settings, the tokeniser and the column."""
    corpus, kept = text.labelled.corpus, text.public_words
    raw_tokens = len(corpus.word_ids) - text.gold_tokens
    repeats = min(1 + raw_tokens // TOKENS_PER_GOLD_REPEAT, MAX_GOLD_REPEATS)
    head = text.head(MAX_TRIGRAM_TOKENS, repeats)
    # In much text, a teacher's slips alone would give every common word a state for every tag.
    scale = max(1, len(head.word_ids) // TOKENS_PER_SIGHTING)
    settings = plain.settings._replace(
        own_state_pair_count=scale * plain.settings.own_state_pair_count,
        ending_pair_count=scale * plain.settings.ending_pair_count,
    )
    every_word = count_corpus(text.head(raw_tokens, repeats), settings)
    guesser = train_guesser(every_word, settings, MAX_GUESSER_EXAMPLES, dictionary=plain.dictionary)
    public = np.where(head.word_ids < kept, head.tag_ids, np.int32(UNLABELLED))
    counts = count_corpus(replace(head, tag_ids=public), settings)
    bounds, tags, seen = every_word.word_tags
    chained = totals(np.append(counts.states.tags, [len(corpus.tags)]), counts.state_totals(), 0)
    tokens = np.append(
        np.bincount(corpus.tag_ids, minlength=len(corpus.tags)), len(corpus.bounds) - 1
    )
    counts = counts._replace(
        words=Spans.of(corpus.words[:kept]),
        word_tags=Columns(bounds[: kept + 1], tags[: bounds[kept]], seen[: bounds[kept]]),
        unchained=np.maximum(tokens - chained, 0),
    )
    return plain._replace(
        settings=settings,
        counts=with_plain_quote(counts),
        guesser=guesser,
        expected_counts=None,
        network=None,
        layers=None,
    )


def with_student(parameters: Parameters, student: StudentWeights) -> Parameters:
    return parameters._replace(
        student=student, settings=parameters.settings._replace(**WITH_STUDENT)
    )


def common_analyses(text: TrainingText, morphology: MorphologyWeights) -> Analyses:
    """Those that a student is to choose among. Rarer ones would only cost it time."""
    corpus, names = text.labelled.corpus, morphology.names
    values, labels = morphology.values.strings(), {}
    of_rows = np.repeat(np.arange(len(morphology.tag_bounds) - 1), np.diff(morphology.tag_bounds))
    of_tokens = corpus.tag_ids.astype(np.int64)
    for column, name in enumerate(names):
        spelled, ids = corpus.layers[name]
        numbers = {value: number for number, value in enumerate(spelled)}
        labels[name] = np.array([numbers[value] for value in values[column :: len(names)]])
        of_rows, of_tokens = of_rows << 21 | labels[name] + 1, of_tokens << 21 | ids + 1
    seen, counts = np.unique(of_tokens, return_counts=True)
    [rows] = np.nonzero(np.isin(of_rows, seen[counts >= LEAST_ANALYSIS_SHARE * len(of_tokens)]))
    return Analyses(rows.astype(np.int32), {name: ids[rows] for name, ids in labels.items()})


def estimate_layers(
    text: TrainingText, trusted: Collection[str], dictionary: DictionaryTables | None = None
) -> Layers | None:
    """The teacher's labels count only in the `trusted` layers, and only where they agree."""
    corpus = text.head(MAX_LAYER_TOKENS if trusted else 0)
    gold = np.arange(len(corpus.word_ids)) < text.gold_tokens
    # Each layer has a head of its own, so some words get a combination that no gold word has.
    together = corpus.tag_ids.astype(np.int64)
    for name in {"xpos", "feats"} & {*trusted}:
        together = together << 21 | corpus.layers[name].ids + 1
    usable = np.isin(together, together[gold]) & (corpus.word_ids < text.public_words)
    layers = {}
    for name, layer in corpus.layers.items():
        kept = usable & (name in trusted)
        if name == "lemma":
            kept &= _has_credible_lemma(corpus, gold, together)
        layers[name] = layer._replace(ids=np.where(gold | kept, layer.ids, np.int32(UNLABELLED)))
    listed = dictionary and Dictionary(dictionary)
    return train_layers(replace(corpus, layers=layers), text.gold_tokens, dictionary=listed)


def _has_credible_lemma(corpus: IndexedCorpus, gold: Flags, analyses: Longs) -> Flags:
    """A teacher sees pieces and not letters, so its edit rules often make no word: `attracte`.

    A lemma counts if, with its tag, it is a gold lemma or a word in its base form. That is a word
    that is its own lemma, as most gold words with its analysis are.
    """
    lemmas, ids = corpus.layers["lemma"]
    families = families_of(Spans.of([*lemmas, ""]))[0][ids]
    unchanged = families == families_of(Spans.of(corpus.words))[0][corpus.word_ids]
    kinds = np.unique(analyses, return_inverse=True)[1]
    votes = np.where(unchanged, 1, -1) * (gold & (ids != UNLABELLED))
    base_forms = unchanged & (np.bincount(kinds, votes) > 0)[kinds]
    keys = with_tags(families, corpus.tag_ids)
    return np.isin(keys, np.unique(keys[gold | base_forms]))

"""Learn the layers beside the main tag."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.corpus.tag_column import TagColumn, column_names
from tagger.errors import CorpusError
from tagger.model.layers.forms import Forms
from tagger.model.layers.lemmatiser import Lemmatiser, RuleChooser
from tagger.model.layers.parameters import Layers, MorphologyWeights
from tagger.training.layers.gaps import with_gaps_marked
from tagger.training.layers.lemmas import LemmaTrainer
from tagger.training.layers.morphology import train_morphology

# A gold lemma outweighs this many that a model gave.
GOLD_WEIGHT = 1000
# Of the pairs of a word and a tag that only a model has labelled, the commonest are remembered.
MAX_MODEL_LABELLED_FORMS = 60_000
# XPOS and features are predicted together if no larger share of the words has only one of them.
FEW_GAPS = 0.02


def layers_of(
    corpus: IndexedCorpus, column: TagColumn, required: Sequence[str] | None, name: str
) -> Layers | None:
    """`train_layers` for a corpus as it was read, whose tags are from `column`."""
    in_tags = column_names(column) if isinstance(column, str) else ()
    beside = {layer: values for layer, values in corpus.layers.items() if layer not in in_tags}
    layers = train_layers(with_gaps_marked(replace(corpus, layers=beside)))
    for layer in required or ():
        if layer not in (*in_tags, *(layers.names if layers else ())):
            raise CorpusError(
                f"{name}: no tagged word has a value for the layer {layer}. Leave it out of "
                "--layers, or name its column in a header"
            )
    return layers


def train_layers(corpus: IndexedCorpus, gold_tokens: int | None = None) -> Layers | None:
    """Predictors for the layers of the corpus that have any values, or None if none has.

    If only the first `gold_tokens` were labelled by people, their lemmas outrank the others.
    """
    tagged = corpus.tag_ids != UNLABELLED
    labelled = {name: tagged & (layer.ids != UNLABELLED) for name, layer in corpus.layers.items()}
    labelled = {name: flags for name, flags in labelled.items() if flags.any()}
    if not labelled:
        return None
    # Words without a tag are only context, under one more tag.
    tags = np.where(tagged, corpus.tag_ids, np.int32(len(corpus.tags)))
    forms = Forms(Spans.of(corpus.words), corpus.word_ids, tags)
    gold = np.arange(len(tags)) < (len(tags) if gold_tokens is None else gold_tokens)
    remembered = _remembered(forms, gold)

    lemmas = lemmatiser = None
    if "lemma" in labelled:
        weights = np.where(gold, GOLD_WEIGHT, 1.0) * (labelled["lemma"] & remembered[forms.ids])
        lemmas = LemmaTrainer(forms, corpus.words, corpus.layers["lemma"], weights)
        lemmatiser = lemmas.train(len(corpus.tags))
        RuleChooser(Lemmatiser(lemmatiser), forms).rules()
    morphologies: list[MorphologyWeights] = []
    for names, flags in _groups(labelled, tags):
        layers = {name: corpus.layers[name] for name in names}
        stored, analyses = train_morphology(
            forms, corpus.bounds, layers, flags, remembered, len(corpus.tags), lemmas is not None
        )
        if lemmas and lemmatiser and not morphologies:
            lemmatiser = lemmas.with_exceptions(lemmatiser, analyses)
        morphologies.append(stored)
    return Layers(corpus.tags, tuple(morphologies), lemmatiser)


def _remembered(forms: Forms, gold: Flags) -> Flags:
    """Which forms go into the dictionaries."""
    remembered = np.bincount(forms.ids[gold], minlength=forms.size) > 0
    counts = np.where(remembered, 0, np.bincount(forms.ids))
    if np.count_nonzero(counts) > MAX_MODEL_LABELLED_FORMS:
        return remembered | (counts > np.sort(counts)[-MAX_MODEL_LABELLED_FORMS - 1])
    return remembered | (counts > 0)


def _groups(labelled: Mapping[str, Flags], tags: Ints) -> list[tuple[list[str], Flags]]:
    """The layers that each classifier predicts, and the tokens that it learns from."""
    names = [name for name in ("feats", "xpos") if name in labelled]
    if len(names) == 2:
        both, either = labelled["feats"] & labelled["xpos"], labelled["feats"] | labelled["xpos"]
        # A tag with no word that has both would be left with neither.
        covered = np.array_equal(np.bincount(tags[both]) > 0, np.bincount(tags[either]) > 0)
        if covered and both.sum() >= (1 - FEW_GAPS) * either.sum():
            return [(names, both)]
    return [([name], labelled[name]) for name in names]

"""Learn the layers beside the main tag."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, IndexedLayer, Spans
from tagger.corpus.tag_column import TagColumn, column_names
from tagger.errors import CorpusError
from tagger.model.layers.lemmatiser import Lemmatiser
from tagger.model.layers.parameters import NONE, Layers, ListedLemmas
from tagger.model.model import Parameters
from tagger.model.words.canonical import canonical
from tagger.model.words.dictionary import Dictionary
from tagger.model.words.spelling import has_dotless_i
from tagger.training.layers.lemmas import LemmaTrainer, lemma_weights, with_companion_lemmas
from tagger.training.layers.morphology import count_analyses, fit_analyses
from tagger.training.layers.regression import note_lemmas
from tagger.training.layers.tallies import CorpusForms

# XPOS and features are predicted together if no larger share of the words has only one of them.
FEW_GAPS = 0.02
# A sentence without features is unannotated if its tags make that less likely than this.
MIN_CHANCE = 0.001


def layers_of(
    corpus: IndexedCorpus,
    column: TagColumn,
    required: Sequence[str] | None,
    name: str,
    dictionary: Dictionary | None = None,
    companions: Sequence[IndexedCorpus] = (),
) -> Layers | None:
    """`train_layers` for a corpus as it was read, whose tags are from `column`.

    `companions` number words and tags as it does, and only add the lemmas of words that it lacks.
    """
    in_tags = column_names(column) if isinstance(column, str) else ()
    beside = {layer: values for layer, values in corpus.layers.items() if layer not in in_tags}
    corpus = with_gaps_marked(replace(corpus, layers=beside))
    own_tokens = len(corpus.word_ids)
    for companion in companions:
        corpus = with_companion_lemmas(corpus, companion)
    layers = train_layers(corpus, own_tokens, dictionary=dictionary)
    for layer in required or ():
        if layer not in (*in_tags, *(layers.names if layers else ())):
            raise CorpusError(
                f"{name}: no tagged word has a value for the layer {layer}. Leave it out of "
                "--layers, or name its column in a header"
            )
    return layers


def train_layers(
    corpus: IndexedCorpus,
    gold_tokens: int | None = None,
    *,
    dictionary: Dictionary | None = None,
    dotless_i: bool | None = None,
) -> Layers | None:
    """Predictors for the layers of the corpus that have any values, or None if none has.

    The tokens after the first `gold_tokens` were labelled by a model, or are a companion's. Their
    lemmas count only for words that the gold lacks, and teach no rule.
    """
    tagged = corpus.tag_ids != UNLABELLED
    labelled = {name: tagged & (layer.ids != UNLABELLED) for name, layer in corpus.layers.items()}
    labelled = {name: flags for name, flags in labelled.items() if flags.any()}
    if not labelled:
        return None
    if dotless_i is None:
        dotless_i = has_dotless_i(corpus.words) if dictionary is None else dictionary.dotless_i
    gold = np.arange(len(tagged)) < (len(tagged) if gold_tokens is None else gold_tokens)
    forms = CorpusForms(corpus, gold, dotless_i)
    lemma_ids = corpus.layers["lemma"].ids if "lemma" in labelled else np.zeros_like(forms.ids)
    counted = [
        count_analyses(forms, {name: corpus.layers[name] for name in names}, flags, lemma_ids)
        for names, flags in _groups(labelled, corpus.tag_ids)
    ]
    lemmatiser = None
    if "lemma" in labelled:
        weights, teaching = lemma_weights(corpus, forms, gold, dictionary)
        trainer = LemmaTrainer(forms, corpus.layers["lemma"], weights, teaching)
        analyses = counted[0][1] if counted else np.full_like(forms.ids, NONE)
        lemmatiser = trainer.train(dictionary, analyses)
        note_lemmas(Lemmatiser(lemmatiser, dictionary), forms.compiled)
    morphologies = tuple(
        fit_analyses(blank._replace(reads_lemmas=bool(lemmatiser)), forms, corpus.bounds, analyses)
        for blank, analyses in counted
    )
    return Layers(corpus.tags, morphologies, lemmatiser, dotless_i=dotless_i)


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


def with_gaps_marked(corpus: IndexedCorpus) -> IndexedCorpus:
    """Files have `_` both for a word without features and for one that was never annotated.

    Here the first has the empty value, and the second is UNLABELLED.
    """
    if "feats" not in corpus.layers:
        return corpus
    values, ids = corpus.layers["feats"]
    blank = np.array([value in ("", "_") for value in [*values, ""]])[ids]
    starts, lengths, tags = corpus.bounds[:-1], np.diff(corpus.bounds), corpus.tag_ids + 1
    featured = np.repeat(~np.logical_and.reduceat(blank, starts), lengths)
    # A tag's chance of having no features, in the sentences that are certainly annotated.
    chances = (np.bincount(tags, blank & featured) + 0.1) / (np.bincount(tags, featured) + 0.1)
    chances[0] = 1
    plausible = np.add.reduceat(np.log(chances)[tags], starts) >= np.log(MIN_CHANCE)
    annotated = featured | (np.repeat(plausible, lengths) & featured.any())
    ids = np.where(annotated, np.where(blank, len(values), ids), UNLABELLED).astype(np.int32)
    return replace(corpus, layers={**corpus.layers, "feats": IndexedLayer([*values, ""], ids)})


def with_listed_lemmas(parameters: Parameters, lemmas: Mapping[tuple[str, str], str]) -> Parameters:
    """Each word has its listed lemma under its listed tag.

    A model without a lemmatiser also learns one from the list, for the other words.
    """
    layers = parameters.layers or Layers(parameters.counts.tags)
    if layers.lemmatiser is None:
        dotless_i = layers.dotless_i if layers.morphologies else parameters.settings.dotless_i
        learned = train_layers(_as_corpus(lemmas, layers.tags), dotless_i=dotless_i)
        assert learned is not None
        layers = layers._replace(lemmatiser=learned.lemmatiser, dotless_i=dotless_i)
    listed = dict(zip(*map(Spans.strings, layers.listed), strict=True)) if layers.listed else {}
    listed |= {f"{canonical(word)}\t{tag}": lemma for (word, tag), lemma in lemmas.items()}
    fixed = ListedLemmas(Spans.of(list(listed)), Spans.of(list(listed.values())))
    return parameters._replace(layers=layers._replace(listed=fixed))


def _as_corpus(lemmas: Mapping[tuple[str, str], str], tags: list[str]) -> IndexedCorpus:
    numbers = {tag: number for number, tag in enumerate(tags)}
    entries = np.arange(len(lemmas), dtype=np.int32)
    return IndexedCorpus(
        [canonical(word) for word, _ in lemmas],
        tags,
        entries,
        np.array([numbers[tag] for _, tag in lemmas], np.int32),
        np.array([0, len(lemmas)]),
        layers={"lemma": IndexedLayer(list(lemmas.values()), entries)},
    )

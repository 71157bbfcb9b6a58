"""Give a model the lemmas of a lexicon."""

from collections.abc import Mapping

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.indexed import IndexedCorpus, IndexedLayer
from tagger.model.layers.parameters import Layers, ListedLemmas
from tagger.model.model import Parameters
from tagger.model.words.canonical import canonical
from tagger.training.layers import train_layers


def with_listed_lemmas(parameters: Parameters, lemmas: Mapping[tuple[str, str], str]) -> Parameters:
    """Each word has its listed lemma under its listed tag.

    A model without a lemmatiser also learns one from the list, for the other words.
    """
    layers = parameters.layers or Layers(parameters.counts.tags)
    if layers.lemmatiser is None:
        learned = train_layers(_as_corpus(lemmas, layers.tags))
        assert learned is not None
        layers = layers._replace(lemmatiser=learned.lemmatiser)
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

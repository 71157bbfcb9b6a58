"""WordNet's irregular forms, whose lemmas no teacher can work out from their spelling."""

from collections import Counter
from dataclasses import replace

import numpy as np
from english_text import WORDNET

from tagger.corpus.indexed import IndexedCorpus, IndexedLayer

# Each of WordNet's lists, and the fine tags of the forms in it.
INFLECTED = {"noun": "NNS", "verb": "VBD VBG VBN VBZ", "adj": "JJR JJS", "adv": "RBR RBS"}


def irregular_forms(counts: Counter[str]) -> dict[tuple[str, str], str]:
    """From a form and its fine tag to its lemma, or of several to the commonest."""
    lemmas = {}
    for name, tags in INFLECTED.items():
        for form, *bases in map(str.split, (WORDNET / f"{name}.exc").read_text().splitlines()):
            # The lists also have old and doubtful ones, such as `fortes` from `fortis`.
            if counts[base := max(bases, key=counts.__getitem__)] >= counts[form] / 20:
                lemmas |= {(form, tag): base for tag in tags.split()}
    return lemmas


def with_irregular_lemmas(corpus: IndexedCorpus, gold_tokens: int) -> IndexedCorpus:
    """Correct the lemmas of the model-labelled tokens, which follow the gold ones."""
    counts = np.bincount(corpus.word_ids).tolist()
    irregular = irregular_forms(Counter(dict(zip(corpus.words, counts, strict=False))))
    (lemmas, ids), (tags, tag_ids) = corpus.layers["lemma"], corpus.layers["xpos"]
    numbers = {lemma: number for number, lemma in enumerate(lemmas)}
    pairs = corpus.word_ids.astype(np.int64) * len(tags) + tag_ids
    pairs, pair_of = np.unique(pairs[gold_tokens:], return_inverse=True)
    found = (
        irregular.get((corpus.words[word].lower(), tags[tag]))
        for word, tag in zip(*np.divmod(pairs, len(tags)), strict=True)
    )
    listed = np.array([numbers.setdefault(each, len(numbers)) if each else -1 for each in found])
    ids = ids.copy()
    np.copyto(ids[gold_tokens:], listed[pair_of], where=listed[pair_of] >= 0)
    return replace(corpus, layers={**corpus.layers, "lemma": IndexedLayer([*numbers], ids)})

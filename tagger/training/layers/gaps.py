"""Tell a word that has no features from a word whose features were never annotated."""

from dataclasses import replace

import numpy as np

from tagger.corpus.indexed import UNLABELLED, IndexedCorpus, IndexedLayer

# A sentence without features is unannotated if its tags make that less likely than this.
MIN_CHANCE = 0.001


def with_gaps_marked(corpus: IndexedCorpus) -> IndexedCorpus:
    """Files have `_` for both. Here the first has the empty value, and the second is UNLABELLED."""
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

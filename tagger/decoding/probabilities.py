"""Each word's distribution over tags, with what pruning took given back to the pruned tags."""

from itertools import pairwise

import numpy as np

from tagger.arrays import Doubles
from tagger.corpus.batch import Batch, Spans
from tagger.decoding.decoder import Decoder
from tagger.decoding.tagging import given_tags, tag_posteriors
from tagger.model.emissions import Emissions
from tagger.model.lexicon import Lexicon
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

# So many of a word's pruned tags share what is left over. The rest are negligible.
PRUNED_TAGS_LISTED = 2


def tag_probabilities(
    model: Model, decoder: Decoder, batch: Batch, keep_tags: bool
) -> list[dict[str, float]]:
    given = given_tags(model, batch) if keep_tags else None
    lattice, _ = decoder.fill(batch.words, batch.bounds, given)
    bounds, tags, shares = tag_posteriors(model, decoder, lattice, batch.bounds)
    words = [canonical(word) for word in batch.words.strings()]
    listed = model.lexicon_words.number(Spans.of(words)) >= 0
    emissions = Emissions(model.emission_tables, model.parameters.settings)
    distributions = []
    for word, is_listed, (first, stop) in zip(
        words, listed, pairwise(bounds.tolist()), strict=True
    ):
        pairs = zip(tags[first:stop].tolist(), shares[first:stop].tolist(), strict=True)
        found = {tag: share for tag, share in pairs if share}
        left = 1 - sum(found.values())
        if left > 1e-9 and not is_listed and len(found) < len(model.tags):
            odds = _out_of_context(model, emissions, word)
            odds[[*found]] = 0
            pruned = np.argsort(-odds, kind="stable")[:PRUNED_TAGS_LISTED]
            pruned = pruned[odds[pruned] > 0]
            found |= zip(
                pruned.tolist(), (left * odds[pruned] / odds[pruned].sum()).tolist(), strict=True
            )
        elif left > 1e-9:
            found = {tag: share / (1 - left) for tag, share in found.items()}
        ranked = sorted((-share, tag) for tag, share in found.items())
        distributions.append({model.tags[tag]: min(-share, 1.0) for share, tag in ranked})
    return distributions


def _out_of_context(model: Model, emissions: Emissions, word: str) -> Doubles:
    """P(tag | word), for every tag."""
    count = len(model.tags)
    unpruned = Lexicon(Spans.of([word]), np.array([0, count]), np.arange(count, dtype=np.int32))
    _, states, weights = emissions.of_lexicon(unpruned).columns()
    odds = np.zeros(count)
    odds[model.tag_of_state[states]] = weights * model.emission_tables.state_priors[states]
    return odds

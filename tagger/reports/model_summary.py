"""The facts about a model that `tagger info` shows."""

from typing import Any

import numpy as np

from tagger.model.counts import totals, with_expected, word_frequency
from tagger.model.model import Parameters, preset_of
from tagger.storage import model_file


def summarise(parameters: Parameters) -> dict[str, Any]:
    """`tags` maps each tag to its count in training, commonest first.

    Only `raw_tokens` and `raw_words` count what came without a tag.
    """
    counts, provenance = parameters.counts, parameters.provenance
    # The edge of the sentence comes after the last state, and after the last tag.
    chained = totals(np.append(counts.states.tags, [len(counts.tags)]), counts.state_totals(), 0)
    labelled = chained if counts.unchained is None else chained + counts.unchained
    *seen, sentences = labelled.round().astype(int).tolist()
    known = counts.word_totals() > 0
    raw = (
        np.zeros(len(known))
        if parameters.expected_counts is None
        else parameters.expected_counts.frequency
    )
    return {
        "format": model_file.FORMAT_VERSION,
        "checksum": model_file.fingerprint(parameters),
        "language": provenance.language,
        "licence": provenance.licence,
        "sources": [source._asdict() for source in provenance.sources],
        "teacher": provenance.teacher,
        "column": parameters.column,
        "layers": list(parameters.layers.names if parameters.layers else ()),
        "preset": preset_of(parameters),
        "order": parameters.settings.order,
        "sentences": sentences,
        "tokens": sum(seen),
        "words": int(known.sum()),
        "raw_tokens": round(raw.sum()),
        "raw_words": int(np.count_nonzero(raw[~known])),
        "states": len(counts.states.tags),
        "lexicon_words": len(parameters.lexicon.words),
        "dictionary_size": int(parameters.dictionary.buckets[-1]) if parameters.dictionary else 0,
        "tags": dict(sorted(zip(counts.tags, seen, strict=True), key=lambda pair: -pair[1])),
    }


def typical_words(parameters: Parameters, count: int) -> dict[str, list[str]]:
    """Each tag's commonest words, of those that were met and often have it."""
    counts = with_expected(parameters.counts, parameters.expected_counts)
    owners, (_, tags, weights) = counts.word_tags.owners(), counts.word_tags
    shares = weights / np.maximum(counts.word_totals(), 1e-9)[owners]
    seen = (
        (shares >= 0.1)
        * shares
        * word_frequency(parameters.counts, parameters.expected_counts)[owners]
    )
    words = counts.words.strings()
    typical: dict[str, list[str]] = {tag: [] for tag in counts.tags}
    for entry in np.argsort(-seen, kind="stable")[: np.count_nonzero(seen)].tolist():
        listed = typical[counts.tags[tags[entry]]]
        if len(listed) < count:
            listed.append(words[owners[entry]])
    return typical

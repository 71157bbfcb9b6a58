"""The facts about a model that `tagger info` shows."""

from typing import Any

from tagger.model import storage
from tagger.model.counts import totals
from tagger.model.model import Parameters


def summarise(parameters: Parameters) -> dict[str, Any]:
    """`tags` maps each tag to its count in training, commonest first."""
    counts = parameters.counts
    entered = counts.state_totals()
    seen = totals(counts.states.tags, entered[:-1], len(counts.tags)).round().astype(int).tolist()
    return {
        "format": storage.FORMAT_VERSION,
        "checksum": f"{storage.checksum(*storage.flatten(parameters)):08x}",
        "column": parameters.column,
        "order": parameters.settings.order,
        "sentences": round(entered[-1]),
        "tokens": sum(seen),
        "words": len(counts.words),
        "states": len(counts.states.tags),
        "lexicon_words": len(parameters.lexicon.words),
        "tags": dict(sorted(zip(counts.tags, seen, strict=True), key=lambda pair: -pair[1])),
    }

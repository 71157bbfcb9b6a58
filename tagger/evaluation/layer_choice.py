"""Which layers an evaluation scores."""

from collections.abc import Sequence

from tagger.corpus.parsing import LAYERS
from tagger.corpus.tag_column import TagColumn, column_names
from tagger.decoding.engine import Engine
from tagger.errors import CorpusError
from tagger.evaluation.tagged_text import TaggedText
from tagger.model.layers.names import LayerNames, named_layers


def layers_to_read(asked: LayerNames, column: TagColumn, system: object = None) -> Sequence[str]:
    """Unlike tagging, evaluation takes every layer that it can unless it is told otherwise."""
    if isinstance(system, Engine):
        return system.layers if asked is None else system.choose_layers(asked)
    names = None if asked is None else named_layers(asked)
    in_tags = column_names(column) if isinstance(column, str) else ()
    return [name for name in LAYERS if name not in in_tags] if names is None else names


def require_layers(asked: LayerNames, text: TaggedText) -> None:
    """Refuse a text that lacks a layer that was named, or has none when all were asked for."""
    names = named_layers(asked)
    missing = [name for name in names or () if name not in text.layers]
    if missing or (names is None and not text.layers):
        raise CorpusError(
            f"{text.name}: has no {' or '.join(missing) or 'layer'} to score. Name only the "
            "layers that the gold text and the system both have, or leave --layers out"
        )

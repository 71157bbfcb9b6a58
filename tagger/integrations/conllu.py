"""Tag the `TokenList`s of the conllu library."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import pairwise, tee
from typing import Any

from conllu import Token, TokenList
from conllu.parser import parse_dict_value

from tagger.api import Tagger
from tagger.corpus.parsing import LAYERS
from tagger.corpus.sentences import batches_of
from tagger.corpus.tag_column import column_names, output_column, split_tag
from tagger.decoding.tagging import Request
from tagger.model.layers import LayerNames


def tag_token_lists(
    tagger: Tagger,
    sentences: Iterable[TokenList],
    *,
    decoder: str = "viterbi",
    keep_tags: bool = False,
    layers: LayerNames = None,
) -> Iterator[TokenList]:
    """Yield a copy of each sentence, with tags in the column that the model was trained on.

    The `layers` that are asked for fill their own columns.
    """
    column = output_column(tagger.column, tagger.tags)
    field = column_names(column)[0] if isinstance(column, int) else column
    request = Request(decoder, keep_tags=keep_tags, layers=tagger.choose_layers(layers))
    of_tag = [split_tag(tag, column) for tag in tagger.tags]
    originals, ahead = tee(sentences)
    for batch in batches_of(ahead, field, LAYERS if keep_tags and request.layers else ()):
        tagging = tagger.tag_batch(batch, request)
        tags = tagging.tags.tolist()
        found = {name: values.strings() for name, values in tagging.layers.items()}
        for first, stop in pairwise(batch.bounds.tolist()):
            original = next(originals)
            tokens = [Token(token) for token in original]
            # Multiword tokens and empty nodes have tuples for ids.
            words = [token for token in tokens if isinstance(token.get("id", 0), int)]
            for word, i in zip(words, range(first, stop), strict=True):
                cells = {name: values[i] for name, values in found.items()} | of_tag[tags[i]]
                word.update({name: _parsed(name, cell) for name, cell in cells.items()})
            yield TokenList(tokens, copy(original.metadata), original.default_fields)


def _parsed(name: str, cell: str) -> Any:
    """What the conllu library makes of a cell."""
    return parse_dict_value(cell) if name == "feats" else cell or None

"""Tag the `TokenList`s of the conllu library."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import tee
from typing import Any

from conllu import Token, TokenList
from conllu.parser import DEFAULT_FIELDS, parse_dict_value

from tagger.api import Tagger
from tagger.corpus.sentences import batches_of
from tagger.corpus.tag_column import output_column
from tagger.model.results import pairs_of
from tagger.model.tagging import Request


def tag_token_lists(
    tagger: Tagger,
    sentences: Iterable[TokenList],
    *,
    decoder: str = "viterbi",
    keep_tags: bool = False,
) -> Iterator[TokenList]:
    """Yield a copy of each sentence, with tags in the column that the model was trained on."""
    column = output_column(tagger.column, tagger.tags)
    field = DEFAULT_FIELDS[column - 1] if isinstance(column, int) else column
    request = Request(decoder, keep_tags=keep_tags)
    originals, ahead = tee(sentences)
    for batch in batches_of(ahead, field):
        for pairs in pairs_of(batch, tagger.tag_batch(batch, request)):
            original = next(originals)
            tokens = [Token(token) for token in original]
            # Multiword tokens and empty nodes have tuples for ids.
            words = [token for token in tokens if isinstance(token.get("id", 0), int)]
            for word, (_, tag) in zip(words, pairs, strict=True):
                word.update(_cells(tag, field))
            yield TokenList(tokens, copy(original.metadata), original.default_fields)


def _cells(tag: str, field: str) -> dict[str, Any]:
    if field == "upos+feats":
        upos, _, features = tag.partition("|")
        return {"upos": upos, "feats": parse_dict_value(features)}
    return {field: parse_dict_value(tag) if field == "feats" else tag}

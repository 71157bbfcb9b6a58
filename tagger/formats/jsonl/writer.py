"""Write JSON Lines: an object for each sentence."""

import json

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.batch import Batch, Spans, Tagging, in_characters
from tagger.corpus.documents import (
    Documents,
    Fields,
    by_sentence,
    is_last,
    multiword_ranges,
    sentence_texts,
    written_tokens,
)
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    Picked,
    choose,
    decimals,
    emptied,
    equal_to,
    first_bytes,
    is_empty,
    respell,
    take,
    weave,
)
from tagger.formats.base import Piece
from tagger.formats.cells import alternatives, free_names, probability_cells, tag_cells
from tagger.formats.jsonl.scan import scan_strings

# A document's other members are on each of its sentences, unless it passes both these sizes.
# Then they are on its first, or the output would grow as the square of the input.
_REPEATED_BYTES, _REPEATED_SENTENCES = 1_000, 20


def _quoted(string: str) -> str:
    return json.dumps(string, ensure_ascii=False)


def _escaped(strings: Spans) -> Spans:
    """Each string as it stands between JSON's quotes."""
    return respell(strings, bytes(range(32)) + b'"\\', lambda string: _quoted(string)[1:-1])


def _key(name: str, before: str) -> str:
    return "" if name == "_" else f"{before}{_quoted(name)}: "


def write_jsonl(batch: CorpusBatch, tagging: Tagging) -> Piece:
    """Tokens, tags and offsets, and the rest of what the tagging or the input line holds."""
    last, written = is_last(batch), set()

    def array(name: str, *item: Column, closing: str = "") -> list[Column]:
        written.add(name)
        items = by_sentence(batch, *item, choose(last, f"{closing}, ", closing))
        return [f'{"{" if name == "tokens" else ", "}"{name}": [', items, "]"]

    members = array("tokens", '"', _escaped(batch.words), closing='"')
    members += array("tags", tag_cells(tagging.names, tagging.tags, _quoted))
    for name, values in tagging.layers.items():
        empty = is_empty(values)
        value = choose(empty, '"', "null"), _escaped(values), choose(empty, '"', "")
        members += array(name, *value)
    if tagging.confidence is not None:
        members += array("confidence", probability_cells(tagging.confidence))
        members += array("guessed", choose(tagging.guessed, "false", "true"))
    if ranks := alternatives(tagging):
        item: list[Column] = ["{"]
        for rank, (tags, probabilities) in enumerate(ranks):
            item += [tag_cells(tagging.names, tags, _key, ", " if rank else ""), probabilities]
        members += array("alternatives", *item, closing="}")
    if batch.members is not None:
        members.append(
            _as_json(_users_own(batch, batch.members, tagging), len(batch.bounds) - 1, written)
        )
    else:
        starts, ends = (_offsets_in_sentence(batch) if batch.offsets is None else batch.offsets).T
        pair = "[", decimals(starts), ", ", decimals(ends)
        members += array("offsets", *pair, closing="]")
        if batch.offsets is None:
            text = _escaped(sentence_texts(batch))
            members += [', "text": "', text, '"']
    if batch.documents is not None:
        members += _document_members(batch.documents, {"doc", *written})
    return Piece(weave(*members, "}\n").data)


def _document_members(documents: Documents, written: set[str]) -> list[Column]:
    """The name of each sentence's document, and its fields."""
    owners, fields = documents.of_sentences(), documents.fields
    members: list[Column] = [', "doc": "', Picked(_escaped(documents.names), owners), '"']
    if fields is None or not len(fields.keys):
        return members
    others = _as_json(fields, len(documents.names), written)
    is_long = others.ends - others.starts > _REPEATED_BYTES
    is_long &= np.diff(documents.bounds) > _REPEATED_SENTENCES
    left_out = is_long[owners] & ~documents.opening_sentences()
    return [*members, emptied(take(others, owners), left_out)]


def _as_json(fields: Fields, objects: int, written: set[str]) -> Spans:
    """Each object's fields, each after a comma, under names that are not `written`."""
    keys = choose(fields.keys, *(f", {_quoted(n)}: " for n in free_names(fields.names, written)))
    values = weave('"', _escaped(fields.values), '"') if fields.json is None else fields.json
    return fields.joined(objects, keys, values)


def _users_own(batch: Batch, members: Fields, tagging: Tagging) -> Fields:
    """The sentences' members, less those of an earlier tagging that this one replaces."""
    lengths = np.diff(batch.bounds)
    # Lists of topics or of entities are called `tags` too, but they do not hold the model's.
    tags, counts = scan_strings(members.column("tags", len(lengths)))
    is_known = equal_to(tags, "", "_", *_escaped(Spans.of(tagging.names)).strings())
    has_tags = counts == lengths
    has_tags[np.repeat(np.arange(len(lengths)), counts.clip(0))[~is_known]] = False
    # Our confidences always come with `guessed`.
    has_confidences = ~is_empty(members.column("guessed", len(lengths)))
    is_replaced = (
        members.named(*tagging.layers)
        | members.named("tags") & has_tags[members.owners]
        | members.named("confidence", "guessed", "alternatives") & has_confidences[members.owners]
    )
    return members.where(~is_replaced | (first_bytes(members.values) != ord("[")))


def _offsets_in_sentence(batch: Batch) -> Longs:
    """[word, 2]: where each word's written token stands in `sentence_texts`, in characters."""
    tokens, spaced = written_tokens(batch)
    packed = weave(tokens)
    lengths = np.diff(in_characters(packed.data, packed.ends), prepend=0)
    edges = np.concatenate(([0], np.cumsum(lengths + spaced)))
    starts = edges[:-1] - np.repeat(edges[batch.bounds[:-1]], np.diff(batch.bounds))
    firsts, stops, inside = multiword_ranges(batch)
    lengths[inside] = np.repeat(lengths[stops - 1], stops - firsts)
    return np.column_stack((starts, starts + lengths))

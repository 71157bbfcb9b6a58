"""Write JSON Lines: an object for each sentence."""

import json

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.documents import (
    by_sentence,
    is_last,
    multiword_ranges,
    sentence_texts,
    written_tokens,
)
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Column, Picked, choose, constant, decimals, is_empty, weave
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Piece
from tagger.formats.cells import alternatives, probability_cells, tag_cells
from tagger.formats.documents import DocumentParser, json_escaped
from tagger.formats.jsonl_parser import other_members
from tagger.formats.scan_json import scan_members


def _quoted(string: str) -> str:
    return json.dumps(string, ensure_ascii=False)


def _key(name: str, before: str) -> str:
    return "" if name == "_" else f"{before}{_quoted(name)}: "


def write_jsonl(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    """Tokens, tags and offsets, and the rest of what the tagging or the input line holds."""
    words, sentences = len(batch.words), len(batch.bounds) - 1
    last = is_last(batch)

    def array(opening: str, *item: Column, closing: str = "") -> list[Column]:
        items = by_sentence(batch, *item, choose(last, f"{closing}, ", closing))
        return [constant(f"{opening}: [", sentences), items, constant("]", sentences)]

    members = array('{"tokens"', constant('"', words), json_escaped(batch.words), closing='"')
    members += array(', "tags"', tag_cells(tagging.names, tagging.tags, _quoted))
    for name, values in tagging.layers.items():
        empty = is_empty(values)
        value = choose(empty, '"', "null"), json_escaped(values), choose(empty, '"', "")
        members += array(f', "{name}"', *value)
    if tagging.confidence is not None:
        members += array(', "confidence"', probability_cells(tagging.confidence))
        members += array(', "guessed"', choose(tagging.guessed, "false", "true"))
    if ranks := alternatives(tagging):
        item: list[Column] = [constant("{", words)]
        for rank, (tags, probabilities) in enumerate(ranks):
            item += [tag_cells(tagging.names, tags, _key, ", " if rank else ""), probabilities]
        members += array(', "alternatives"', *item, closing="}")
    if batch.extras is not None:
        members.append(_without_layers(batch.extras, tagging))
    else:
        starts, ends = (_offsets_in_sentence(batch) if batch.offsets is None else batch.offsets).T
        pair = constant("[", words), decimals(starts), constant(", ", words), decimals(ends)
        members += array(', "offsets"', *pair, closing="]")
        if batch.offsets is None:
            text = json_escaped(sentence_texts(batch))
            members += [constant(', "text": "', sentences), text, constant('"', sentences)]
    if batch.documents is not None:
        owners = batch.documents.of_sentences()
        names = Picked(json_escaped(batch.documents.names), owners)
        members += [constant(', "doc": "', sentences), names, constant('"', sentences)]
        parser = batch.parser
        if (
            batch.chunk
            and isinstance(parser, DocumentParser)
            and (others := parser.json_members(batch.chunk))
        ):
            members.append(Picked(_without_layers(others, tagging), owners))
    return Piece(weave(*members, constant("}\n", sentences)).data)


def _without_layers(extras: Spans, tagging: Tagging) -> Spans:
    """Drop the input's members that the tagging's layers take the place of."""
    if not any(f'"{name}"'.encode() in extras.data for name in tagging.layers):
        return extras
    # A first member lets the others keep their commas.
    objects = weave(constant('{"tokens": 0', len(extras)), extras, constant("}\n", len(extras)))
    return other_members(scan_members(objects.data), "tokens", *tagging.layers)


def _offsets_in_sentence(batch: Batch) -> Longs:
    """[word, 2]: where each word's written token stands in `sentence_texts`, in characters."""
    tokens, spaced = written_tokens(batch)
    packed = weave(tokens)
    lengths = packed.ends - packed.starts
    if not packed.data.isascii():
        continuations = np.flatnonzero(np.frombuffer(packed.data, np.uint8) & 0xC0 == 0x80)
        owners = np.searchsorted(packed.ends, continuations, side="right")
        lengths -= np.bincount(owners, minlength=len(lengths)).astype(np.int32)
    edges = np.concatenate(([0], np.cumsum(lengths + spaced)))
    starts = edges[:-1] - np.repeat(edges[batch.bounds[:-1]], np.diff(batch.bounds))
    firsts, stops, inside = multiword_ranges(batch)
    lengths[inside] = np.repeat(lengths[stops - 1], stops - firsts)
    return np.column_stack((starts, starts + lengths))

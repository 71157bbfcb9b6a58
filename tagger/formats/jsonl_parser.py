"""Parse JSON Lines in which an object is a sentence: `tokens`, and perhaps `tags` and layers."""

import json
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import Chunk, CorpusBatch, Parser, Wanted
from tagger.corpus.splice import constant, containing, equal_to, is_empty, replace, take, weave
from tagger.corpus.tag_column import COLUMNS, JOINT, given_layers, joint_tags
from tagger.errors import CorpusError
from tagger.formats.scan_json import Members, NotAnObject, scan_members, scan_strings

# What tagging writes afresh. Any other member passes through.
_REWRITTEN = ("tokens", "tags", "confidence", "guessed", "alternatives")


@dataclass(frozen=True)
class JsonlParser(Parser):
    format = "jsonl"
    output = "slash"

    words_key: str = "tokens"

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        members = find_members(chunk)
        words, lengths = scan_strings(values_of(members, self.words_key))
        if lengths.min(initial=0) < 0:
            start = members.object_starts[lengths.argmin()]
            raise _bad_line(chunk, start, f'"{self.words_key}" is not a list of strings')
        lists = _Lists(chunk, members, lengths)
        words, tags, layers = unescaped(words, chunk), None, {}
        if wanted.tags or wanted.layers:
            tags = lists.aligned(_tags_key(members, wanted), strict=True)
            cells = {name: lists.aligned(_layer_key(members, name)) for name in wanted.layers}
            layers = given_layers(cells, words, tags)
            if wanted.column == JOINT:
                tags = joint_tags(tags, lists.aligned("feats"))
        places = np.repeat(members.object_starts, lengths)
        return CorpusBatch(
            words,
            np.append(0, np.cumsum(lengths[lengths > 0])).astype(np.int32),
            tags,
            layers=layers,
            chunk=chunk,
            places=Spans(chunk.data, places, places),
            extras=take(other_members(members, *_REWRITTEN), lengths > 0),
        )


def _tags_key(members: Members, wanted: Wanted) -> str:
    """A CoNLL-U column's name stands for `tags`, unless there is a member of that name."""
    if not isinstance(wanted.column, str):
        return "tags"
    key = "upos" if wanted.column == JOINT else wanted.column
    return "tags" if key in COLUMNS and not equal_to(members.keys, key).any() else key


def _layer_key(members: Members, name: str) -> str:
    """Beside `tokens` and `tags`, others write `lemmas`."""
    return name if equal_to(members.keys, name).any() else f"{name}s"


@dataclass(frozen=True)
class _Lists:
    """The members that have an item for each token. `lengths` counts each object's tokens."""

    chunk: Chunk
    members: Members
    lengths: Ints

    def aligned(self, key: str, *, strict: bool = False) -> Spans:
        """Each token's item. Unless it is `strict`, a list of another kind counts as absent."""
        values = values_of(self.members, key)
        items, counts = scan_strings(values)
        fits = counts == self.lengths
        if not fits.all():
            wrong = ~(fits | is_empty(values) | equal_to(values, "null"))
            if strict and wrong.any():
                at = int(wrong.argmax())
                cause = f'"{key}" is not a list of {self.lengths[at]} strings, one a token'
                raise _bad_line(self.chunk, self.members.object_starts[at], cause)
            items, given = scan_strings(take(values, fits))[0], np.repeat(fits, self.lengths)
            starts, ends = np.zeros((2, len(given)), np.int32)
            starts[given], ends[given] = items.starts, items.ends
            items = Spans(items.data, starts, ends)
        return unescaped(items, self.chunk)


def find_members(chunk: Chunk) -> Members:
    try:
        members = scan_members(chunk.data)
    except NotAnObject as error:
        [start] = error.args
        line = chunk.data[start:].partition(b"\n")[0].decode("utf-8-sig").strip()
        cause = "not a JSON object, or too deeply nested"
        try:
            json.loads(line)
        except json.JSONDecodeError as fault:
            cause = f"not JSON: {fault.msg}"
        except (ValueError, RecursionError):
            pass
        raise _bad_line(chunk, start, cause) from None
    return members


def values_of(members: Members, *keys: str) -> Spans:
    """For each object, the JSON of its last member with one of these keys; empty if it has none."""
    spellings = [
        json.dumps(key, ensure_ascii=plain)[1:-1] for key in keys for plain in (False, True)
    ]
    found = np.flatnonzero(equal_to(members.keys, *spellings))
    starts, ends = np.zeros((2, len(members.object_starts)), np.int32)
    owners, values = members.owners[found], take(members.values, found)
    starts[owners], ends[owners] = values.starts, values.ends
    return Spans(values.data, starts, ends)


def other_members(members: Members, *keys: str) -> Spans:
    """For each object, the members that have none of these keys, each after a comma."""
    kept = np.flatnonzero(~equal_to(members.keys, *keys))
    whole = Spans(members.keys.data, members.keys.starts[kept], members.values.ends[kept])
    rows = weave(constant(', "', len(kept)), whole)
    firsts = np.searchsorted(members.owners[kept], np.arange(len(members.object_starts) + 1))
    edges = np.append(rows.starts, np.int32(len(rows.data)))[firsts]
    return Spans(rows.data, edges[:-1], edges[1:])


def unescaped(strings: Spans, chunk: Chunk) -> Spans:
    """The strings that these insides of JSON strings spell."""
    rows = containing(strings, b"\\")
    if not len(rows):
        return strings
    array = weave(constant(',"', len(rows)), take(strings, rows), constant('"', len(rows))).data
    values = json.loads(b"[" + array[1:] + b"]")
    try:
        "".join(values).encode()
    except UnicodeEncodeError as error:
        # JSON can spell half a surrogate pair, which UTF-8 cannot.
        row = rows[np.searchsorted(np.cumsum(list(map(len, values))), error.start, "right")]
        raise _bad_line(chunk, strings.starts[row], error.reason) from None
    return replace(strings, rows, values)


def _bad_line(chunk: Chunk, position: int, cause: str) -> CorpusError:
    return CorpusError(
        f"{chunk.locate(position)}: {cause}; each line should be like "
        '{"tokens": ["It", "works"], "tags": ["PRON", "VERB"]}'
    )

"""Read JSON Lines: an object with `tokens`, and perhaps `tags`, for each sentence."""

import json
from typing import Any

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Chunk
from tagger.corpus.parsing import CorpusBatch
from tagger.errors import CorpusError

# What tagging writes afresh. Any other member passes through.
_REWRITTEN = ("tokens", "tags", "confidence", "guessed", "alternatives")


def parse_jsonl(chunk: Chunk) -> CorpusBatch:
    """Parse a chunk. Tags are empty where a line has none."""
    words: list[str] = []
    tags: list[str] = []
    bounds, line_starts, extras = [0], [], []
    start = 0
    for line in chunk.data.split(b"\n"):
        try:
            tokens, given, extra = _parse_line(line.decode("utf-8-sig").strip())
        except (ValueError, RecursionError) as error:
            cause = f"not JSON: {error.msg}" if isinstance(error, json.JSONDecodeError) else error
            raise CorpusError(
                f"{chunk.locate(start)}: {cause}; each line should be like "
                '{"tokens": ["It", "works"], "tags": ["PRON", "VERB"]}'
            ) from None
        if tokens:
            words += tokens
            tags += given
            bounds.append(len(words))
            line_starts.append(start)
            extras.append(extra)
        start += len(line) + 1
    places = np.repeat(np.array(line_starts, np.int32), np.diff(bounds))
    return CorpusBatch(
        Spans.of(words),
        np.array(bounds, np.int32),
        Spans.of(tags),
        chunk=chunk,
        places=Spans(chunk.data, places, places),
        extras=Spans.of(extras),
    )


def _parse_line(line: str) -> tuple[list[str], list[str], str]:
    if not line:
        return [], [], ""
    record = json.loads(line)
    tokens = record.get("tokens") if isinstance(record, dict) else None
    if not _is_list_of(tokens, {str}):
        raise ValueError('"tokens" is not a list of strings')
    assert tokens is not None
    tags = record.get("tags")
    if tags is None:
        tags = [None] * len(tokens)
    if not _is_list_of(tags, {str, type(None)}) or len(tags) != len(tokens):
        raise ValueError(f'"tags" is not a list of {len(tokens)} strings, one for each token')
    tags = [tag or "" for tag in tags]
    others = {key: value for key, value in record.items() if key not in _REWRITTEN}
    extra = ", " + json.dumps(others, ensure_ascii=False)[1:-1] if others else ""
    if "\\u" in line:
        # JSON can spell half a surrogate pair, which UTF-8 cannot.
        "".join([*tokens, *tags, extra]).encode()
    return tokens, tags, extra


def _is_list_of(value: Any, types: set[type]) -> bool:
    return isinstance(value, list) and types.issuperset(map(type, value))

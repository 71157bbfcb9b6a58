"""Write CoNLL-U: by filling in the file that was read, or from nothing."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.columns import (
    alternatives,
    check_row_words,
    check_tags,
    constant,
    is_last,
    multiword_ranges,
    probability_column,
    sentence_texts,
    sparse,
    tag_column,
)
from tagger.corpus.parsing import FEATS, MISC, conllu_number, is_blank
from tagger.corpus.scan import field
from tagger.corpus.splice import Column, choose, decimals, edit, emptied, respell, take, weave


def _cell(name: str, column: str | int, number: int) -> str:
    """What a tag puts in column `number`."""
    if column == "upos+feats":
        name, _, features = name.partition("|")
        if number == FEATS:
            return features or "_"
    return name if number == conllu_number(column) else "_"


def _middle_cells(name: str, column: str | int) -> str:
    return "".join(f"\t{_cell(name, column, number)}" for number in range(3, MISC)) + "\t"


def _alternative(name: str, rank: int) -> str:
    escaped = name.replace("|", r"\p")
    return "" if name == "_" else f"|Alternative{rank}={escaped}:"


def _confidence_items(tagging: Tagging) -> list[Column]:
    assert tagging.confidence is not None
    items: list[Column] = [probability_column(tagging.confidence)]
    items.append(choose(tagging.guessed, "", "|Guessed=Yes"))
    for rank, (tags, probabilities) in enumerate(alternatives(tagging), 1):
        items += [tag_column(tagging.names, tags, _alternative, rank), probabilities]
    return items


def _without_confidence(misc: str) -> str:
    """Drop what an earlier tagging wrote."""
    ours = "Confidence", "Guessed", "Alternative"
    keys = [(item.partition("=")[0].rstrip("0123456789"), item) for item in misc.split("|")]
    return "|".join(item for key, item in keys if key not in ours)


def fill_conllu(lines: Spans, tagging: Tagging, column: str | int) -> bytes:
    """The file with new tags on these word lines, and with confidences if there are any."""
    check_tags(tagging, "conllu", "\t\n\r")
    numbers = [conllu_number(column), *([FEATS] if column == "upos+feats" else [])]
    edits: list[tuple[Spans, list[Column]]] = [
        (field(lines, number), [tag_column(tagging.names, tagging.tags, _cell, column, number)])
        for number in numbers
    ]
    if tagging.confidence is not None:
        misc = kept = field(lines, MISC)
        if b"Confidence=" in lines.data:
            kept = respell(misc, b"C", _without_confidence)
        blank = is_blank(kept)
        key = choose(blank, "|Confidence=", "Confidence=")
        edits.append((misc, [emptied(kept, blank), key, *_confidence_items(tagging)]))
    return edit(edits)


def make_conllu(batch: Batch, tagging: Tagging, column: str | int) -> bytes:
    """Whole sentences, lacking only the `sent_id` that `number_sentences` adds."""
    check_row_words(batch, "conllu")
    check_tags(tagging, "conllu", " \t\n\r")
    size = len(batch.words)
    lengths = np.diff(batch.bounds)
    ids = np.arange(1, size + 1, dtype=np.int32) - np.repeat(batch.bounds[:-1], lengths)
    joined = np.zeros(size, np.bool_) if batch.joined is None else batch.joined
    firsts, stops, inside = multiword_ranges(batch)
    range_lines = weave(
        decimals(ids[firsts]),
        constant("-", len(firsts)),
        decimals(ids[stops - 1]),
        constant("\t", len(firsts)),
        Spans.of([token.form for token in batch.multiwords]),
        choose(joined[stops - 1], "\t_" * 8 + "\n", "\t_" * 7 + "\tSpaceAfter=No\n"),
    )
    texts = sentence_texts(batch)
    comments = weave(constant("# text = ", len(texts)), texts, constant("\n", len(texts)))
    misc: list[Column] = [choose(joined & ~inside, "_", "SpaceAfter=No")]
    if tagging.confidence is not None:
        misc = [choose(joined & ~inside, "Confidence=", "SpaceAfter=No|Confidence=")]
        misc += _confidence_items(tagging)
    filled = np.flatnonzero(lengths)
    data = weave(
        sparse(take(comments, filled), batch.bounds[filled], size),
        sparse(range_lines, firsts, size),
        decimals(ids),
        constant("\t", size),
        batch.words,
        tag_column(tagging.names, tagging.tags, _middle_cells, column),
        *misc,
        choose(is_last(batch), "\n", "\n\n"),
    ).data
    # The format allows only composed characters.
    return data if _is_composed(data) else unicodedata.normalize("NFC", data.decode()).encode()


def _is_composed(data: bytes) -> bool:
    """Only what is not ASCII, and the letter before it, is checked, as that holds the GIL."""
    if data.isascii():
        return True
    codes = np.frombuffer(data, np.uint8)
    doubtful = codes >= 0x80
    doubtful[:-1] |= doubtful[1:]
    return unicodedata.is_normalized("NFC", codes[doubtful].tobytes().decode())


def number_sentences(data: bytes, numbers: Iterator[int]) -> bytes:
    """Give each sentence from `make_conllu` the next of `numbers` as its `sent_id`."""
    newlines = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    bounds = np.append(0, newlines[1:][np.diff(newlines) == 1] + 1).astype(np.int32)
    size = len(bounds) - 1
    ids = decimals(np.fromiter(numbers, np.int64, size))
    sentences = Spans(data, bounds[:-1], bounds[1:])
    return weave(constant("# sent_id = ", size), ids, constant("\n", size), sentences).data

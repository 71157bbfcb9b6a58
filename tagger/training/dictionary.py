"""Compile a list of forms and their lemmas into the tables that `Dictionary` searches."""

from collections.abc import Iterable
from itertools import islice

import cython
import numpy as np
from cython.cimports.tagger.dictionary import (
    LONG,
    MAX_WORD_BYTES,
    PARADIGM_EDITS,
    edit_between,
    key_of,
    lower_letters,
)

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import Spans
from tagger.dictionary import DictionaryTables
from tagger.model.words.canonical import canonical

# A form, its lemma or "", and its word class or 0.
Entry = tuple[str, str, int]

# Entries are hashed so many at a time, so that millions never lie in memory as strings.
BATCH = 50_000
ENTRIES_PER_BUCKET = 4
# The columns of a hashed entry. Its start is the key of its first two letters.
KEY, START, LENGTH, CASING, HEADWORD, EDIT = range(6)


def compile_dictionary(entries: Iterable[Entry], dotless_i: bool = False) -> DictionaryTables:
    """A form may have several entries, which keep their order. A lemma is also a form of itself.

    Entries with a form or a lemma of over MAX_WORD_BYTES are left out.
    """
    headwords: dict[tuple[str, int], int] = {}
    remaining, parts = iter(entries), []
    while batch := list(islice(remaining, BATCH)):
        parts.append(_hashed(batch, headwords, dotless_i))
    parts.append(_hashed([(lemma, lemma, kind) for lemma, kind in headwords], headwords, dotless_i))
    hashed = np.concatenate(parts).T
    parts.clear()
    keys, codes = hashed[KEY], hashed[HEADWORD] << 2 | hashed[CASING]
    _, distinct = np.unique(keys + codes, return_index=True)
    order = distinct[np.lexsort((distinct, keys[distinct]))]
    bucket_count = len(order) // ENTRIES_PER_BUCKET + 1
    bucket_sizes = np.bincount(_places(keys[order], bucket_count), minlength=bucket_count)
    word_classes = np.array([kind for _, kind in headwords], np.int32)
    owners, edits = (hashed[column, order].astype(np.int64) for column in (HEADWORD, EDIT))
    paradigms, paradigm_of = np.unique(
        _paradigms(owners, edits, word_classes), axis=0, return_inverse=True
    )
    return DictionaryTables(
        np.column_stack([keys[order], codes[order]]).astype(np.uint32),
        np.append(0, np.cumsum(bucket_sizes)).astype(np.int32),
        _length_masks(hashed[START], hashed[LENGTH]),
        Spans.of([lemma for lemma, _ in headwords]),
        paradigm_of.ravel().astype(np.int32),
        paradigms,
        dotless_i,
    )


def _hashed(
    entries: list[Entry], headwords: dict[tuple[str, int], int], dotless_i: cython.bint
) -> np.ndarray:
    """A row of the columns from KEY to EDIT for each entry. New headwords are numbered."""
    rows: cython.ulonglong[:, ::1] = np.empty((len(entries), EDIT + 1), np.uint64)
    form_letters = cython.declare(cython.uint[MAX_WORD_BYTES])
    lemma_letters = cython.declare(cython.uint[MAX_WORD_BYTES])
    casing: cython.int = 0
    count: cython.Py_ssize_t = 0
    for written_form, written_lemma, word_class in entries:
        name = canonical(written_lemma)
        form: bytes = canonical(written_form).encode("utf-8", "surrogatepass")
        lemma: bytes = name.encode("utf-8", "surrogatepass")
        if not form or max(len(form), len(lemma)) > MAX_WORD_BYTES:
            continue
        length: cython.int = lower_letters(
            form, len(form), dotless_i, form_letters, cython.address(casing)
        )
        size: cython.int = lower_letters(lemma, len(lemma), dotless_i, lemma_letters, cython.NULL)
        row: cython.p_ulonglong = cython.address(rows[count, 0])
        row[0], row[1] = key_of(form_letters, length), key_of(form_letters, min(length, 2))
        row[2], row[3] = min(length, LONG), casing
        row[4] = headwords.setdefault((name, word_class), len(headwords))
        row[5] = edit_between(form_letters, length, lemma_letters, size) if size else 0
        count += 1
    return np.asarray(rows)[:count]


def _places(keys: np.ndarray, size: int) -> Longs:
    """`place` of dictionary.pxd, for many keys."""
    return ((keys >> 32) * size >> 32).astype(np.int64)


def _length_masks(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    masks = np.zeros(2 * len(np.unique(starts)) + 1, np.uint16)
    np.bitwise_or.at(masks, _places(starts, len(masks)), (1 << lengths).astype(np.uint16))
    return masks


def _paradigms(owners: Longs, edits: Longs, word_classes: Ints) -> Ints:
    """The fields of each headword's `Paradigm`, from the headword and the edit of each entry."""
    fields = np.zeros((len(word_classes), 2 + PARADIGM_EDITS), np.int32)
    fields[:, 0] = word_classes
    fields[:, 1] = np.bincount(owners, minlength=len(word_classes))
    kinds, kind_of, counts = np.unique(edits[edits > 0], return_inverse=True, return_counts=True)
    by_count = np.argsort(-counts, kind="stable")
    pairs = np.unique(owners[edits > 0] << 32 | np.argsort(by_count)[kind_of])
    owners, ranks = pairs >> 32, pairs & 0xFFFFFFFF
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    kept = places < PARADIGM_EDITS
    fields[owners[kept], 2 + places[kept]] = kinds[by_count[ranks[kept]]]
    return fields

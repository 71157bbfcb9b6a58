"""Compile a list of forms and their lemmas into the tables that `Dictionary` searches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.model.hashing import mix
from cython.cimports.tagger.model.words.dictionary import MAX_LEMMA_BYTES, PARADIGM_EDITS
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import Spans
from tagger.model.model import Provenance, Source
from tagger.model.words.canonical import canonical
from tagger.model.words.dictionary import DictionaryTables, entry_layout

# A form, its lemma or "", and its word class or 0.
ListedForm = tuple[str, str, int]
Headwords = dict[tuple[str, int], int]

# Forms are hashed so many at a time, so that millions never lie in memory as strings.
BATCH = 50_000
ENTRIES_PER_BUCKET = 4


class FormList(NamedTuple):
    source: Source
    read: Callable[[], Iterable[ListedForm]]


class Language:
    """What training knows of a language beside its corpus: a code, and lists of its forms."""

    def __init__(self, code: str | None = None, lists: Sequence[FormList] = ()) -> None:
        self.code, self.lists = code, lists
        self._compiled: DictionaryTables | None = None

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.code, sources=tuple([each.source for each in self.lists]))

    def forms(self) -> Iterator[ListedForm]:
        for each in self.lists:
            yield from each.read()

    def dictionary(self, dotless_i: bool) -> DictionaryTables | None:
        """All the lists as one, compiled once however many models are trained."""
        if self.lists and not (self._compiled and self._compiled.dotless_i == dotless_i):
            self._compiled = compile_dictionary(self.forms(), dotless_i)
        return self._compiled


def compile_dictionary(forms: Iterable[ListedForm], dotless_i: bool = False) -> DictionaryTables:
    """A form may have several entries, which keep their order. A lemma is also a form of itself.

    A lemma of over MAX_LEMMA_BYTES is left out.
    """
    headwords: Headwords = {}
    remaining, parts = iter(forms), []
    while batch := list(islice(remaining, BATCH)):
        parts.append(_hashed(batch, headwords, dotless_i))
    lemmas = [(lemma, lemma, word_class) for lemma, word_class in headwords if lemma]
    parts.append(_hashed(lemmas, headwords, dotless_i))
    # Even an empty dictionary has a headword.
    headwords.setdefault(("", 0), len(headwords))
    keys, owners, casings, changes = np.concatenate(parts).T
    _, distinct = np.unique(keys + 4 * owners + casings, return_index=True)
    order = distinct[np.lexsort((distinct, keys[distinct]))]
    keys, owners, casings = keys[order], owners[order], casings[order]

    casing_bit, edit_bit, headword_bit, end_bit = entry_layout(len(keys), len(headwords))
    # The rarest edits share the last number.
    edits = _ranked(changes[order]).clip(0, (1 << headword_bit - edit_bit) - 1)
    entries = keys % (1 << casing_bit) | casings << casing_bit | owners << headword_bit
    entries |= edits.astype(np.uint64) << edit_bit
    bucket_count = len(keys) // ENTRIES_PER_BUCKET + 1
    bucket_of = (keys >> 32) * bucket_count >> 32
    fields = _paradigms(owners.astype(np.int64), edits, [word_class for _, word_class in headwords])
    paradigms, paradigm_of = np.unique(fields, axis=0, return_inverse=True)
    return DictionaryTables(
        np.pad(entries, (0, 1)).view(np.uint8).reshape(-1, 8)[:, : end_bit // 8].copy(),
        np.searchsorted(bucket_of, np.arange(bucket_count + 1, dtype=np.uint64)).astype(np.int32),
        Spans.of([lemma for lemma, _ in headwords]),
        paradigm_of.ravel().astype(np.int32),
        paradigms,
        dotless_i,
    )


def _hashed(forms: list[ListedForm], headwords: Headwords, dotless_i: bool) -> np.ndarray:
    """For each: its key, its headword, its casing and its `_change`. New headwords are numbered."""
    rows: cython.ulonglong[:, ::1] = np.empty((len(forms), 4), np.uint64)
    form: Spelling = Spelling(dotless_i)
    lemma: Spelling = Spelling(dotless_i)
    row: cython.Py_ssize_t
    for row, (word, name, word_class) in enumerate(forms):
        text: bytes = canonical(word).encode("utf-8", "surrogatepass")
        form.read(text, len(text))
        name = canonical(name)
        text = name.encode("utf-8", "surrogatepass")
        if len(text) > MAX_LEMMA_BYTES:
            name, text = "", b""
        lemma.read(text, len(text))
        rows[row, 0] = form.prefixes[form.length]
        rows[row, 1] = headwords.setdefault((name, word_class), len(headwords))
        rows[row, 2] = form.casing
        rows[row, 3] = _change(form, lemma) if name else 0
    return np.asarray(rows)


@cython.cfunc
def _change(form: Spelling, lemma: Spelling) -> cython.ulonglong:
    """A hash of what each has after the start that they share, or 0 if they are the same."""
    shared: cython.int = 0
    while shared < min(form.length, lemma.length) and form.letters[shared] == lemma.letters[shared]:
        shared += 1
    key: cython.ulonglong = form.length - shared
    at: cython.int
    for at in range(shared, form.length):
        key = mix(key, form.letters[at])
    for at in range(shared, lemma.length):
        key = mix(key, lemma.letters[at])
    return key


def _ranked(changes: np.ndarray) -> Longs:
    """The number of each one's edit: 0 for no change, and then from the commonest."""
    kinds, kind_of, counts = np.unique(changes, return_inverse=True, return_counts=True)
    by_count = np.argsort(-counts * (kinds > 0), kind="stable")
    return ((np.argsort(by_count) + 1) * (kinds > 0))[kind_of]


def _paradigms(owners: Longs, edits: Longs, word_classes: list[int]) -> Ints:
    """The fields of each headword's `Paradigm`, from the headword and the edit of each entry."""
    fields = np.zeros((len(word_classes), 2 + PARADIGM_EDITS), np.int32)
    fields[:, 0] = word_classes
    fields[:, 1] = np.bincount(owners, minlength=len(word_classes))
    owners, edits = np.divmod(np.unique((owners << 32 | edits)[edits > 0]), 1 << 32)
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    kept = places < PARADIGM_EDITS
    fields[owners[kept], 2 + places[kept]] = edits[kept]
    return fields

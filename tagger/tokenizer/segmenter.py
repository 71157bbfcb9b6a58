"""Splitting a token into words: a run of Chinese or Thai, or a word with its clitics.

Each letter begins a word, lies in its middle, ends it, or is a word by itself. A split scores the
weights that the features of each letter give its label, plus weights for what is known of each
whole word. Viterbi finds the best split. Features are hashed to rows of one table of weights.

Known words, and all their beginnings, are in a hash table. An entry is a check on the word's key,
and under that the bits of `Known`.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.stdint import int8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.native import adagrad, prefetch
from cython.cimports.tagger.tokenizer.pieces import read_letter
from cython.cimports.tagger.tokenizer.structs import (
    BEGIN,
    CAPITAL,
    END,
    FEATURES,
    LONGEST_WORD,
    MIDDLE,
    SINGLE,
    STARTS_WORD,
    UNSPACED,
    VOWEL_SIGN,
    WINDOW,
    WINDOW_ROOM,
    WORD_FEATURES,
    Cell,
    Cursor,
    Known,
    Letter,
    mix,
    scramble,
)
from numpy.typing import NDArray

from tagger.arrays import Ints
from tagger.corpus.batch import Spans
from tagger.corpus.splice import take
from tagger.tokenizer.conventions import MAX_PROBES, SPARE_ROWS, SegmenterWeights
from tagger.tokenizer.pieces import script_number

SIGNS = cython.declare(uint32_t, 0x80808080)
IMPOSSIBLE = cython.declare(cython.int, -(1 << 28))

CHECK = cython.declare(uint32_t, 0xFFFFFE00)
# One of the user's terms wins by this much for each letter.
TERM_SCORE = cython.declare(cython.int, 10_000)
PROBES = cython.declare(cython.int, MAX_PROBES)

# Each part of the corpus is learned with the words of the others, so that some words are new.
FOLDS = 10
# A small corpus needs more passes, and can afford them.
MIN_PASSES, MAX_PASSES = 4, 25
VISITS = 3_000_000
MAX_WEIGHT_BITS = 19
# By how much the right label of each letter must win.
MARGIN = cython.declare(cython.int, 100)
LEARNING_RATE = cython.declare(cython.float, 4)
# The share of features that is hidden in each example, in 256ths.
DROPOUT = cython.declare(uint64_t, 48)


@cython.cfunc
def _key(word: str) -> uint64_t:
    data: bytes = word.encode(errors="surrogatepass")
    cursor: Cursor = Cursor(data, len(data), 0, 0, False, False)
    letter = cython.declare(Letter)
    key: uint64_t = 0
    while read_letter(cython.address(cursor), cython.address(letter)):
        key = mix(key, letter.code)
    return key


@cython.cclass
class Segmenter:
    """Its answers never change, so threads may share it.

    Callers give it room for `WINDOW_ROOM` cells, and point at the third.
    """

    def __init__(self, stored: SegmenterWeights, terms: Sequence[str] = ()) -> None:
        """`terms` are a user's words, which it keeps whole unless the corpus has them."""
        self.weights, self.words = stored.weights, stored.words
        self.shift = 65 - (len(stored.weights) - SPARE_ROWS).bit_length()
        numbers = {*map(script_number, stored.scripts)}
        self.scripts = [number in numbers for number in range(CAPITAL)]
        # The hashes of tokens that were lately found to be one word. Each is read and written in
        # one step, and says all by itself, so threads need no lock.
        self.found_whole = np.zeros(1 << 16, np.uint64)
        # It has each beginning of a term by its key, and the term itself by the key's complement.
        self.terms = WordTable()
        for term in terms:
            if len(term) > 1 and not self.words[self._slot(_key(term))] & Known.SEEN:
                self.terms.add_key(~_key(term))
                for end in range(1, min(len(term), LONGEST_WORD)):
                    self.terms.add_key(_key(term[:end]))

    def knows(self, word: str) -> bool:
        return self.words[self._slot(_key(word))] & (Known.LISTED | Known.SEEN) != 0

    def _slot(self, key: uint64_t) -> cython.Py_ssize_t:
        """Where the entry for a key is, or else the empty one where it belongs."""
        hashed: uint64_t = scramble(key)
        slot: cython.Py_ssize_t = _home(hashed, self.words.shape[0])
        last: cython.Py_ssize_t = slot + PROBES
        # Most searches end within two steps, and those take no branch.
        slot += _is_another(self.words[slot], hashed)
        slot += _is_another(self.words[slot], hashed)
        while slot < last and _is_another(self.words[slot], hashed):
            slot += 1
        return slot

    def stays_whole(self, key: uint64_t) -> cython.bint:
        return self.words[self._slot(key)] & Known.ALWAYS_WHOLE != 0

    def split(self, cursor: cython.pointer[Cursor], cells: cython.pointer[Cell]) -> cython.int:
        """Fill `cells` with the next words of the cursor's text. Return their count of letters."""
        count: cython.int = self._read(cursor, cells)
        self._find_features(cells, count)
        self._score(cells, count)
        self._viterbi(cells, count)
        return _settled(cursor, cells, count)

    def _read(self, cursor: cython.pointer[Cursor], cells: cython.pointer[Cell]) -> cython.int:
        """Read a window of letters, with two blanks on either side."""
        count: cython.int = 0
        while count < WINDOW and read_letter(cursor, cython.address(cells[count].letter)):
            count += 1
        index: cython.int
        for index in range(2):
            memset(cython.address(cells[index - 2].letter), 0, cython.sizeof(Letter))
            memset(cython.address(cells[count + index].letter), 0, cython.sizeof(Letter))
        return count

    def _find_features(self, cells: cython.pointer[Cell], count: cython.int) -> None:
        index: cython.int
        size: cython.int
        bigram: uint64_t = 0
        before: uint64_t = 0
        shift: cython.int = self.shift
        for index in range(-2, count + 2):
            cell: cython.pointer[Cell] = cells + index
            cell.ngrams[2] = _row(3, bigram, cell.letter.code, shift)
            bigram, before = before << 24 | cell.letter.code, cell.letter.code
            cell.ngrams[1] = _row(2, 0, bigram, shift)
            cell.ngrams[0] = _row(1, 0, cell.letter.code, shift)
            # Waiting for the tables would be most of the work, so they are asked for early.
            self._expect(cell.letter.code)
            for size in range(3):
                prefetch(cython.address(self.weights[cell.ngrams[size], 0]))
            cell.lengths = cell.longest = 0
        self._find_words(cells, count)
        for index in range(count):
            _letter_features(cells + index, shift)

    def _expect(self, key: uint64_t) -> None:
        prefetch(cython.address(self.words[_home(scramble(key), self.words.shape[0])]))

    def _find_words(self, cells: cython.pointer[Cell], count: cython.int) -> None:
        """Note the known words, from the shortest up. Each round asks for the next's entries."""
        # The beginnings of words that are still open, and their keys.
        starts, keys = cython.declare(cython.int[WINDOW]), cython.declare(uint64_t[WINDOW])
        index: cython.int
        for index in range(count):
            starts[index], keys[index] = index, cells[index].letter.code
        length: cython.int = 0
        still_open: cython.int = count
        while still_open and length < LONGEST_WORD:
            tried, length, still_open = still_open, length + 1, 0
            for index in range(tried):
                start: cython.int = starts[index]
                key: uint64_t = keys[index]
                entry: uint32_t = self.words[self._slot(key)] & ~CHECK
                if self.terms.size:
                    entry |= Known.GOES_ON * (self.terms.find_key(key) >= 0)
                    entry |= Known.TERM * (self.terms.find_key(~key) >= 0)
                _note_word(cells + start, length, entry)
                # No processor can predict which go on, so this takes no branch.
                goes_on: cython.int = (entry & Known.GOES_ON != 0) & (start + length < count)
                key = mix(key, cells[start + length].letter.code) * goes_on
                self._expect(key)
                starts[still_open], keys[still_open] = start, key
                still_open += goes_on

    def _score(self, cells: cython.pointer[Cell], count: cython.int) -> None:
        """A row's four bytes are added two at a time. Making them positive lifts all alike."""
        rows = cython.cast(cython.pointer[uint32_t], cython.address(self.weights[0, 0]))
        index: cython.int
        feature: cython.int
        for index in range(count):
            even: uint32_t = 0
            odd: uint32_t = 0
            for feature in range(FEATURES):
                row: uint32_t = rows[cells[index].rows[feature]] ^ SIGNS
                even, odd = even + (row & 0xFF00FF), odd + (row >> 8 & 0xFF00FF)
            cells[index].scores = [even & 0xFFFF, odd & 0xFFFF, even >> 16, odd >> 16]

    def _may_cut(self, cell: cython.pointer[cython.const[Cell]]) -> cython.bint:
        """Words of other scripts stay whole, and so do numbers."""
        left: cython.int = (cell - 1).letter.script
        right: cython.int = cell.letter.script
        if right & VOWEL_SIGN and right & UNSPACED:
            return False
        return self.scripts[left % CAPITAL] | self.scripts[right % CAPITAL]

    def _viterbi(self, cells: cython.pointer[Cell], count: cython.int) -> None:
        """Set `starts_word` by the best split.

        The last word before each place is one letter, a known word, or the best new word.
        """
        opening: cython.int = 0
        end: cython.int
        cells.best = 0
        for end in range(1, count + 1):
            cell = cells + end
            if end > 2 and _opening_score(cell - 2) > _opening_score(cells + opening):
                opening = end - 2
            cell.best, cell.previous, cell.starts_word = IMPOSSIBLE, 0, False
            if end < count and not self._may_cut(cell):
                continue
            best: cython.longlong = self._path(cells, count, end, 1)
            best = max(best, self._path(cells, count, end, end - opening))
            others: uint32_t = cell.lengths & ~(1 << min(end - opening, LONGEST_WORD + 1))
            length: cython.int = 2
            while others >> length:
                if others >> length & 1:
                    best = max(best, self._path(cells, count, end, length))
                length += 1
            cell.best, cell.previous = best >> 8, best & 255
        end = count
        while end:
            cells[end].starts_word, end = True, cells[end].previous
        cells.starts_word = True

    def _path(
        self, cells: cython.pointer[Cell], count: cython.int, end: cython.int, length: cython.int
    ) -> cython.longlong:
        """The score of the best split up to `end` with a last word of this length.

        The word's start is in the lowest byte, so that choosing a path takes no branch. Scores
        count from that of a middle, so a word's needs only its first and last letters.
        """
        first, last = cells + end - length, cells + end - 1
        score: cython.longlong = first.best + last.scores[SINGLE] - last.scores[MIDDLE]
        if length > 1:
            score = _opening_score(first) + last.scores[END] - last.scores[MIDDLE]
        rows = cython.declare(uint32_t[WORD_FEATURES])
        known: uint32_t = _word_features(first, length, self.shift, rows)
        if known & Known.TERM and (length == count or first.letter.script & UNSPACED):
            score += TERM_SCORE * (length - 1)
        feature: cython.int
        for feature in range(WORD_FEATURES):
            score += self.weights[rows[feature], SINGLE]
        return score * 256 + end - length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(hashed: uint64_t, size: cython.Py_ssize_t) -> cython.Py_ssize_t:
    return (hashed >> 32) * (size - PROBES) >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_another(entry: uint32_t, hashed: uint32_t) -> cython.int:
    return min(entry, (entry ^ hashed) & CHECK) != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _note_word(first: cython.pointer[Cell], length: cython.int, entry: uint32_t) -> cython.void:
    after = first + length
    is_word: uint32_t = entry & (Known.LISTED | Known.SEEN | Known.TERM) != 0
    after.lengths |= is_word << length
    after.known[length] = entry & ~(Known.ALWAYS_WHOLE | Known.GOES_ON)
    # Words come from the shortest up, so this one is the longest so far in each of its sources.
    sources: uint32_t = (entry & Known.LISTED != 0) | (entry & Known.SEEN != 0) << 9
    field: uint32_t = 7 * sources
    size: uint32_t = min(length, 6) * sources
    last = after - 1
    first.longest = first.longest & ~field | size
    last.longest = last.longest & ~(field << 6) | size << 6
    index: cython.int
    for index in range(1, length - 1):
        first[index].longest = first[index].longest & ~(field << 3) | size << 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _opening_score(cell: cython.pointer[cython.const[Cell]]) -> cython.int:
    return cell.best + cell.scores[BEGIN] - cell.scores[MIDDLE]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _row(template: uint64_t, first: uint64_t, second: uint64_t, shift: cython.int) -> uint32_t:
    """Row 0 stays blank."""
    return (mix(mix(template << 56 | first, second), 0) >> shift) + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _letter_features(cell: cython.pointer[Cell], shift: cython.int) -> cython.void:
    """The weights of one n-gram for the letters around it are neighbours, and are cached as one."""
    code: uint64_t = cell.letter.code
    scripts: uint64_t = 0
    at: cython.int
    for at in range(5):
        scripts = scripts << 13 | (cell + at - 2).letter.script
    for at in range(3):
        cell.rows[at] = (cell + at - 1).ngrams[0] + at
        cell.rows[3 + at] = (cell + at).ngrams[2] + at
    for at in range(4):
        cell.rows[6 + at] = (cell + at - 1).ngrams[1] + at
    listed: uint64_t = cell.longest & 511
    seen: uint64_t = cell.longest >> 9
    near: uint64_t = scripts << 12 >> 25
    cell.rows[10] = _row(4, 0, scripts, shift)
    cell.rows[11] = _row(5, 0, near, shift)
    cell.rows[12] = _row(6, code << 24 | cell.letter.point, near, shift)
    cell.rows[13] = _row(7, listed, 0, shift)
    cell.rows[14] = _row(8, seen, 0, shift)
    cell.rows[15] = _row(9, listed & 63 | (seen & 63) << 6, cell.letter.script, shift)
    cell.rows[16] = _row(10, listed >> 3 | seen >> 3 << 6, cell.letter.script, shift)
    cell.rows[17] = _row(11, code, listed, shift)
    cell.rows[18] = _row(12, code, seen, shift)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word_features(
    first: cython.pointer[cython.const[Cell]],
    length: cython.int,
    shift: cython.int,
    rows: cython.pointer[uint32_t],
) -> uint32_t:
    """Fill `rows`, and return the bits of what is known of the word."""
    before, after = first - 1, first + length
    found: cython.bint = length <= LONGEST_WORD and after.lengths >> length & 1
    known: uint64_t = after.known[length] if found else 0
    size: cython.int = min(length, 8)
    edges: uint64_t = 2 * (before.letter.script == 0) + (after.letter.script == 0)
    sources: uint64_t = 2 * (known & Known.LISTED != 0) + (known & Known.SEEN != 0)
    rows[0] = _row(13, known & Known.LISTED | edges << 8, min(size, 4), shift)
    rows[1] = _row(14, known & ~Known.LISTED | edges << 8, min(size, 3), shift)
    rows[2] = _row(15, sources | edges << 2 | size << 4, first.letter.script, shift)
    rows[3] = _row(16, sources | edges << 2 | min(size, 3) << 4, before.letter.code, shift)
    rows[4] = _row(17, sources | edges << 2 | min(size, 3) << 4, after.letter.code, shift)
    return known


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _settled(
    cursor: cython.pointer[Cursor], cells: cython.pointer[Cell], count: cython.int
) -> cython.int:
    """Where the text goes on, give the window's last words back to it. Return the letters kept."""
    index: cython.int
    if cursor.position < cursor.size:
        for index in range(count - 8, 0, -1):
            if cells[index].starts_word:
                cursor.position = cells[index].letter.start
                cursor.character = cells[index].letter.first_character
                return index
    return count


@cython.final
@cython.cclass
class SegmenterTrainer(Segmenter):
    """A structured support vector machine, learned by AdaGrad with dropout, and averaged."""

    text: bytes
    answers: cython.const_uchar[::1]
    # The tables of the `Segmenter`, to write to.
    entries: uint32_t[::1]
    rounded: int8_t[:, ::1]
    # [row, label, 3]: a weight, its squared gradients summed, and its steps times `time` summed.
    exact: cython.float[:, :, ::1]
    # How much of the training has been done, from 0 to 1.
    time: cython.float
    noise: uint64_t

    def __init__(self, scripts: list[str], text: bytes, answers: NDArray[np.uint8]) -> None:
        bits = min(MAX_WEIGHT_BITS, max(12, (4 * len(text)).bit_length()))
        weights = np.zeros(((1 << bits) + SPARE_ROWS, 4), np.int8)
        super().__init__(SegmenterWeights(scripts, "", weights))
        self.text, self.answers, self.rounded = text, answers, weights
        self.exact = np.zeros((*weights.shape, 3), np.float32) + np.array([0, 1, 0], np.float32)

    def fit(
        self, tokens: Spans, words: Spans, listed: Spans, classes: Ints
    ) -> tuple[NDArray[np.int8], NDArray[np.uint32]]:
        """The weights and the table of words, from the text's tokens and words and a dictionary."""
        vocabulary = WordTable()
        word_ids, token_ids = (vocabulary.number(spans, add=True) for spans in (words, tokens))
        word_folds, token_folds = (
            spans.starts.astype(np.int64) * FOLDS // len(self.text) for spans in (words, tokens)
        )
        whole = (
            np.searchsorted(words.starts, tokens.ends)
            - np.searchsorted(words.starts, tokens.starts)
            == 1
        )
        forms = vocabulary.spans()

        def evidence(fold: int) -> Ints:
            kept = token_folds != fold
            seen, alone, split = (
                np.bincount(ids, minlength=len(forms))
                for ids in (
                    word_ids[word_folds != fold],
                    token_ids[kept & whole],
                    token_ids[kept & ~whole],
                )
            )
            bits = np.digitize(seen, [1, 2, 5]) << 4 | Known.ALONE * (alone > 0)
            return (bits | Known.ALWAYS_WHOLE * ((alone > 1) & (split == 0))).astype(np.int32)

        own = take(forms, used := np.unique(word_ids))
        # The first table is surely large enough, and shows how large the second must be.
        size = len(listed.data) + int((own.ends - own.starts).sum())
        for _ in range(2):
            self.words = self.entries = np.zeros(size + 2 * PROBES, np.uint32)
            self._enter(listed, classes, Known.LISTED)
            self._enter(own, evidence(-1)[used], 0)
            size = 2 * int(np.count_nonzero(self.entries))

        # A token counts once in a fold, since it is the rare ones that will need splitting.
        _, examples = np.unique(token_folds * len(forms) + token_ids, return_index=True)
        letters = int((tokens.ends - tokens.starts)[examples].sum()) // 2
        passes = min(MAX_PASSES, max(MIN_PASSES, VISITS // (letters + 1)))
        folds = [
            (evidence(fold)[used], examples[token_folds[examples] == fold]) for fold in range(FOLDS)
        ]
        random = np.random.RandomState(0)
        for step in range(passes * FOLDS):
            bits, chosen = folds[step % FOLDS]
            self._enter(own, bits, Known.SEEN | Known.ALONE | Known.ALWAYS_WHOLE)
            self.time = max(0, 1.25 * step / (passes * FOLDS) - 0.25)
            self._learn(take(tokens, random.permutation(chosen)))
        self._enter(own, evidence(-1)[used], Known.SEEN | Known.ALONE | Known.ALWAYS_WHOLE)
        exact = np.asarray(self.exact)
        mean = 2 * (exact[..., 0] - exact[..., 2])
        return np.rint(mean).clip(-127, 127).astype(np.int8), np.asarray(self.entries)

    @cython.cfunc
    def _enter(self, words: Spans, evidence: cython.const_int[::1], mask: uint32_t) -> cython.void:
        """Give the words these bits, in place of those under `mask`."""
        text: cython.p_const_uchar = words.data
        starts: cython.const_int[:] = words.starts
        ends: cython.const_int[:] = words.ends
        letter = cython.declare(Letter)
        index: cython.Py_ssize_t
        for index in range(starts.shape[0]):
            cursor: Cursor = Cursor(text, ends[index], starts[index], 0, False, False)
            key: uint64_t = 0
            slot: cython.Py_ssize_t = -1
            while read_letter(cython.address(cursor), cython.address(letter)):
                if slot >= 0:
                    self.entries[slot] |= Known.GOES_ON
                key = mix(key, letter.code)
                slot = self._slot(key)
                self.entries[slot] = self.entries[slot] or scramble(key) & CHECK
            if slot >= 0:
                self.entries[slot] = self.entries[slot] & ~mask | evidence[index]

    @cython.cfunc
    def _learn(self, tokens: Spans) -> cython.void:
        starts: cython.const_int[:] = tokens.starts
        ends: cython.const_int[:] = tokens.ends
        room = cython.declare(Cell[WINDOW_ROOM])
        cells: cython.pointer[Cell] = room + 2
        gold = cython.declare(cython.bint[WINDOW_ROOM])
        token: cython.Py_ssize_t
        index: cython.int
        other: cython.int
        for token in range(starts.shape[0]):
            cursor: Cursor = Cursor(self.text, ends[token], starts[token], 0, False, False)
            while cursor.position < cursor.size:
                count: cython.int = self._read(cython.address(cursor), cells)
                self._find_features(cells, count)
                gold[0] = gold[count] = True
                for index in range(1, count):
                    starts_word = self.answers[cells[index].letter.start] & STARTS_WORD
                    gold[index] = starts_word != 0 and self._may_cut(cells + index)
                for index in range(count):
                    for other in range(FEATURES):
                        self.noise = mix(self.noise | 1, 2)
                        cells[index].rows[other] *= self.noise >> 56 >= DROPOUT
                self._score(cells, count)
                for index in range(count):
                    cells[index].scores[_label(gold[index], gold[index + 1])] -= MARGIN
                self._viterbi(cells, count)
                self._correct(cells, count, gold)
                for index in range(count):
                    cells[index].starts_word = gold[index]
                _settled(cython.address(cursor), cells, count)

    @cython.cfunc
    def _correct(
        self, cells: cython.pointer[Cell], count: cython.int, gold: cython.pointer[cython.bint]
    ) -> cython.void:
        """Move the weights from the split that was found toward the right one."""
        right_start: cython.int = 0
        found_start: cython.int = 0
        end: cython.int
        feature: cython.int
        for end in range(1, count + 1):
            cell, ends_word = cells + end - 1, cells[end].starts_word
            right: cython.int = _label(gold[end - 1], gold[end])
            found: cython.int = _label(cell.starts_word, ends_word)
            if right != found:
                for feature in range(FEATURES):
                    self._step(cell.rows[feature], right, 1)
                    self._step(cell.rows[feature], found, -1)
            if gold[end] != ends_word or right_start != found_start:
                if gold[end]:
                    self._step_word(cells + right_start, end - right_start, 1)
                if ends_word:
                    self._step_word(cells + found_start, end - found_start, -1)
            right_start = end if gold[end] else right_start
            found_start = end if ends_word else found_start

    @cython.cfunc
    def _step_word(
        self, first: cython.pointer[Cell], length: cython.int, sign: cython.int
    ) -> cython.void:
        rows = cython.declare(uint32_t[WORD_FEATURES])
        _word_features(first, length, self.shift, rows)
        feature: cython.int
        for feature in range(WORD_FEATURES):
            self._step(rows[feature], SINGLE, sign)

    @cython.cfunc
    def _step(self, row: uint32_t, label: cython.int, sign: cython.int) -> cython.void:
        if row:
            weight: cython.p_float = cython.address(self.exact[row, label, 0])
            step: cython.float = adagrad(weight + 1, 1, sign * LEARNING_RATE)
            weight[0] += step
            weight[2] += step * self.time
            self.rounded[row, label] = cython.cast(int8_t, min(max(weight[0], -127), 127))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _label(starts: cython.bint, ends: cython.bint) -> cython.int:
    return (SINGLE if ends else BEGIN) if starts else END if ends else MIDDLE

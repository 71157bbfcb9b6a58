"""Reading UTF-8 text as chunks, which lie between spaces, and chunks as pieces.

No token ends inside a piece, except where a multiword token is taken apart. Pieces are known by
fingerprints, which ignore case, the style of quotes, the currency, ligatures and whether
accents are composed.
"""

import unicodedata

import cython
import numpy as np
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.tagger.tokenizer.structs import (
    BREAK,
    CASELESS,
    CLOSER,
    DIGITS,
    EMOJI,
    FORMAT,
    LINE_BREAK,
    LOWER,
    MARK,
    MAX_CHUNK_BYTES,
    MIXED,
    NEWLINE,
    NO_GAP,
    ONE_SPACE,
    OPENER,
    QUOTE,
    SPACE,
    SYMBOL,
    TERMINAL,
    TITLE,
    UPPER,
    VOWEL,
    WIDE_GAP,
    Cursor,
    Piece,
    is_letters,
    mix,
)
from numpy.typing import NDArray

_PLAIN_FORMS = dict(zip("‘’‚‛ʼ´＇“”„‟‐‑", "'" * 7 + '"' * 4 + "--", strict=True))
_TERMINAL_NAMES = ("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "DANDA", "ELLIPSIS")

# A character is described by one number: its kind in bits 0 to 4, whether it may be a vowel in
# bit 5, its width in bytes less one in bits 6 and 7, and its folded code above them.
# A ligature's code is a flag and its letters, of seven bits each.
# The table fills as characters are met, since describing all of Unicode would take a second.
_described = cython.declare(uint32_t[0x110000])
MAX_INVISIBLE = cython.declare(cython.int, 8)
LIGATURE = cython.declare(uint32_t, 1 << 31)


def _kind_of(character: str) -> int:
    category, code = unicodedata.category(character), ord(character)
    if character in "\n\r\v\f\x85\u2028\u2029":
        return NEWLINE
    if category in ("Zs", "Cc") or character in "\u200b\ufeff":
        return SPACE
    # Skin tones, and the vowels and finals of decomposed Hangul, behave as combining marks.
    if category[0] == "M" or 0x1F3FB <= code <= 0x1F3FF or 0x1160 <= code <= 0x11FF:
        return MARK
    if character in "'\"`" or category in ("Pi", "Pf"):
        return QUOTE
    if (category == "So" and code >= 0x2190) or (category == "Cn" and code >> 12 == 0x1F):
        return EMOJI
    if category == "Po":
        name = unicodedata.name(character)
        if name.startswith("INVERTED"):
            return OPENER
        if any(part in name for part in _TERMINAL_NAMES):
            return TERMINAL
    if category in ("Lu", "Lt"):
        return UPPER
    if category[0] == "L":
        return LOWER if category == "Ll" else CASELESS
    if category[0] == "N":
        return DIGITS
    return {"Cf": FORMAT, "Ps": OPENER, "Pe": CLOSER}.get(category, SYMBOL)


def _folded_code(character: str) -> int:
    """The codes of a letter and its marks add up to the code of their composed form."""
    if _kind_of(character) == FORMAT or "\ufe00" <= character <= "\ufe0f":
        return 0
    if "ﬀ" <= character <= "ﬆ" or character in "Ĳĳ":
        letters = unicodedata.normalize("NFKC", character).lower()
        return LIGATURE >> 8 | sum(ord(letter) << 7 * at for at, letter in enumerate(letters))
    parts = unicodedata.normalize("NFD", character.lower().replace("ς", "σ"))
    return sum(
        ord(part) * 40_503 % 1_000_003 if _kind_of(part) == MARK else ord(part) for part in parts
    )


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _describe(code: uint32_t) -> uint32_t:
    written = chr(code)
    character = "$" if unicodedata.category(written) == "Sc" else _PLAIN_FORMS.get(written, written)
    base = unicodedata.normalize("NFD", character)[0].lower()
    kind = _kind_of(character)
    vowel = LOWER <= kind <= UPPER and (base in "aeiouy" or not base.isascii())
    width = len(written.encode(errors="surrogatepass"))
    _described[code] = kind | vowel * VOWEL | (width - 1) << 6 | _folded_code(character) << 8
    return _described[code]


for _code in range(128):
    _describe(_code)


def _decode(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    """Describe a character outside ASCII. A byte that is not UTF-8 counts as one symbol."""
    lead: uint32_t = text[position]
    width: cython.int = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or width > size - position:
        return SYMBOL
    code: uint32_t = lead & (0x7F >> width)
    index: cython.int
    for index in range(position + 1, position + width):
        if text[index] & 0xC0 != 0x80:
            return SYMBOL
        code = code << 6 | text[index] & 0x3F
    if code > 0x10FFFF:
        return SYMBOL
    return _described[code] or _describe(code)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    return _described[text[position]] if text[position] < 128 else _decode(text, position, size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _width(letter: uint32_t) -> cython.int:
    return (letter >> 6 & 3) + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _attaches(letter: uint32_t) -> cython.bint:
    return letter & 31 == MARK or letter & 31 == FORMAT


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extend(key: uint64_t, letter: uint32_t) -> uint64_t:
    """A key with one more character."""
    if not letter & LIGATURE:
        return mix(key, letter >> 8)
    letters: uint32_t = (letter ^ LIGATURE) >> 8
    while letters:
        key, letters = mix(key, letters & 127), letters >> 7
    return key


def _skip_gap(cursor: cython.pointer[Cursor], first: cython.pointer[Piece]) -> None:
    """Move to the next chunk, and note the gap and the start of its `first` piece."""
    spaces: cython.int = 0
    newlines: cython.int = 0
    previous: uint32_t = 0
    invisible: cython.int = 0
    at_start: cython.bint = cursor.position == 0
    while cursor.position < cursor.size:
        letter: uint32_t = _peek(cursor.text, cursor.position, cursor.size)
        if letter & 31 < FORMAT:
            break
        invisible = invisible + 1 if letter & 31 == FORMAT else 0
        spaces += letter & 31 != FORMAT
        if letter & 31 == NEWLINE and not (previous == ord("\r") and letter >> 8 == ord("\n")):
            newlines += 2 if letter >> 8 == 0x2029 else 1
        # A tab or control character is too wide a gap to lie inside a word.
        spaces += 0 < letter >> 8 < ord(" ") or (letter & 31 == SPACE and letter >> 8 == 0)
        previous = letter >> 8
        cursor.position += _width(letter)
        cursor.character += 1
    # No space at all means that the chunk before was cut short for its length.
    if newlines > 1 or spaces == 0 or at_start:
        first.gap = BREAK
    else:
        first.gap = LINE_BREAK if newlines else ONE_SPACE if spaces == 1 else WIDE_GAP
    # A direction mark or the like belongs to the word that it touches.
    invisible = min(invisible, MAX_INVISIBLE)
    first.start, first.first_character = cursor.position, cursor.character - invisible
    while invisible:
        first.start -= 1
        invisible -= cursor.text[first.start] & 0xC0 != 0x80


def _read_word(
    cursor: cython.pointer[Cursor], limit: cython.int, first: uint32_t, piece: cython.pointer[Piece]
) -> None:
    """Read a run of letters, or of digits."""
    lowest: uint32_t = DIGITS if first & 31 == DIGITS else LOWER
    highest: uint32_t = DIGITS if first & 31 == DIGITS else UPPER
    position: cython.int = cursor.position
    key: uint64_t = 0
    length: cython.int = 0
    marks: cython.int = 0
    capitals: cython.int = 0
    flags: uint32_t = 0
    while position < limit:
        letter: uint32_t = _peek(cursor.text, position, cursor.size)
        if lowest <= letter & 31 <= highest:
            key = _extend(key, letter)
            length += 1
            capitals += letter & 31 == UPPER
            flags |= letter
        elif _attaches(letter):
            key += letter >> 8
            marks += 1
        else:
            break
        # A branch, not a sum, lets the processor run ahead over ASCII.
        if cursor.text[position] < 128:
            position += 1
        else:
            position += _width(letter)
            if letter & LIGATURE:
                # It is one character, but two or three letters.
                extra: cython.int = 1 + (letter >> 22 & 127 != 0)
                length, marks = length + extra, marks - extra
    cursor.position = position
    cursor.character += length + marks
    piece.kind = first & 31
    if capitals == 1 and piece.kind == UPPER:
        piece.kind = TITLE
    elif 0 < capitals < length:
        piece.kind = MIXED
    piece.key = key
    piece.length = min(length, 255)
    piece.shape = piece.kind | flags & VOWEL | min(length, 5) << 8


def _read_symbol(
    cursor: cython.pointer[Cursor], limit: cython.int, first: uint32_t, piece: cython.pointer[Piece]
) -> None:
    """Read one emoji, bracket or double quote, or a run of any other mark."""
    code: uint32_t = first >> 8
    piece.kind = SYMBOL if first & 31 == MARK else first & 31
    piece.key = code
    repeats: cython.bint = piece.kind in (TERMINAL, SYMBOL) or code == ord("'") or code == ord("`")
    half_flag: cython.bint = 0x1F1E6 <= code <= 0x1F1FF
    joining: cython.bint = False
    length: cython.int = 1
    cursor.position += _width(first)
    cursor.character += 1
    while cursor.position < limit:
        letter: uint32_t = _peek(cursor.text, cursor.position, cursor.size)
        if _attaches(letter):
            piece.key += letter >> 8
        elif (
            (repeats and letter >> 8 == code and letter & 31 == piece.kind)
            or (joining and letter & 31 == EMOJI)
            or (half_flag and 0x1F1E6 <= letter >> 8 <= 0x1F1FF)
        ):
            piece.key = mix(piece.key, letter >> 8)
            length += 1
        else:
            break
        half_flag = False
        joining = piece.kind == EMOJI and letter & 31 == FORMAT
        cursor.position += _width(letter)
        cursor.character += 1
    piece.length = min(length, 255)
    piece.shape = EMOJI if piece.kind == EMOJI else piece.kind | min(length, 3) << 6 | code << 8


def read_chunk(cursor: cython.pointer[Cursor], pieces: cython.pointer[Piece]) -> cython.int:
    """Read the next chunk into `pieces` and return how many it has: 0 at the end of the text.

    The gap of `pieces[0]` is set either way.
    """
    _skip_gap(cursor, pieces)
    limit: cython.int = cursor.position + min(cursor.size - cursor.position, MAX_CHUNK_BYTES)
    count: cython.int = 0
    while cursor.position < limit:
        letter: uint32_t = _peek(cursor.text, cursor.position, cursor.size)
        if letter & 31 >= FORMAT:
            break
        piece: cython.pointer[Piece] = pieces + count
        piece.compound = piece.broken = False
        if count:
            piece.gap = NO_GAP
            piece.start, piece.first_character = cursor.position, cursor.character
        if LOWER <= letter & 31 <= DIGITS:
            _read_word(cursor, limit, letter, piece)
            # A backtick between letters is an apostrophe.
            if (
                count > 1
                and (piece - 1).key == ord("`")
                and is_letters(piece - 2)
                and is_letters(piece)
            ):
                (piece - 1).key = ord("'")
                (piece - 1).shape = (piece - 1).shape & 255 | ord("'") << 8
        else:
            _read_symbol(cursor, limit, letter, piece)
        piece.end, piece.end_character = cursor.position, cursor.character
        count += 1
    return count


def fingerprint(text: cython.p_const_uchar, start: cython.int, end: cython.int) -> uint64_t:
    """The key that `text[start:end]` would have if it were one piece."""
    key: uint64_t = 0
    while start < end:
        letter: uint32_t = _peek(text, start, end)
        if letter >> 8 == ord("`"):
            letter = _described[ord("'")]
        key = key + (letter >> 8) if _attaches(letter) else _extend(key, letter)
        start += _width(letter)
    return key


def is_superscript(
    text: cython.p_const_uchar, piece: cython.pointer[cython.const[Piece]]
) -> cython.bint:
    code: uint32_t = _peek(text, piece.start, piece.end) >> 8
    return piece.kind == DIGITS and (code in (0xB2, 0xB3, 0xB9) or 0x2070 <= code <= 0x2079)


def step_back(text: cython.p_const_uchar, start: cython.int, end: cython.int) -> cython.int:
    """Where the last character of `text[start:end]` begins, taken with its combining marks."""
    position: cython.int = end
    while position > start:
        position -= 1
        if text[position] & 0xC0 != 0x80 and not _attaches(_peek(text, position, end)):
            break
    return position


def fingerprints(
    data: bytes, starts: cython.const_int[::1], ends: cython.const_int[::1]
) -> NDArray[np.uint64]:
    """The key of each span of `data`."""
    result = np.empty(len(starts), np.uint64)
    keys: uint64_t[::1] = result
    index: cython.Py_ssize_t
    for index in range(len(starts)):
        keys[index] = fingerprint(data, starts[index], ends[index])
    return result

"""Reading UTF-8 text as chunks, which lie between spaces, and chunks as pieces.

No word ends inside a piece, except where a token is taken apart. Pieces are known by fingerprints,
which ignore case, the style of quotes, the currency, ligatures, whether accents are composed, and
whether a character is written as an HTML entity.
"""

import unicodedata
import zlib
from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.stdint import uint16_t, uint32_t, uint64_t
from cython.cimports.tagger.tokenizer.structs import (
    BREAK,
    CAPITAL,
    CASELESS,
    CLOSER,
    DIGITS,
    EMOJI,
    FIRST_SCRIPT,
    FORMAT,
    LINE_BREAK,
    LOWER,
    MARK,
    MAX_CHUNK_BYTES,
    MAX_ENTITY_BYTES,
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
    UNSPACED,
    UPPER,
    VOWEL,
    VOWEL_SIGN,
    WIDE_GAP,
    Cursor,
    Letter,
    Piece,
    PieceView,
    is_letters,
    mix,
)
from numpy.typing import NDArray

from tagger.tokenizer.conventions import UNSPACED_SCRIPTS, script_of

_PLAIN_FORMS = dict(zip("‘’‚‛ʼ´＇“”„‟‐‑", "'" * 7 + '"' * 4 + "--", strict=True))
_TERMINAL_NAMES = ("FULL STOP", "QUESTION MARK", "EXCLAMATION MARK", "DANDA", "ELLIPSIS")
# Those of Hebrew, Syriac, Tibetan, Burmese, Khmer, Ol Chiki, Javanese and Meetei, and the ‽.
_OTHER_TERMINALS = "׃܀།༎။។៕᱾᱿꧉꯫‽"

# A character is described by one number: its kind in bits 0 to 4, whether it may be a vowel in
# bit 5, its width in bytes less one in bits 6 and 7, and its folded code above them.
# A ligature's code is a flag and its letters, of seven bits each.
# The table fills as characters are met, since describing all of Unicode would take a second.
_described = cython.declare(uint32_t[0x110001])
_scripts = cython.declare(uint16_t[0x110001])
# The code of a byte that is not UTF-8. It counts as one symbol.
STRAY_BYTE = cython.declare(uint32_t, 0x110000)
_described[STRAY_BYTE] = _scripts[STRAY_BYTE] = SYMBOL
# For the script of a mark that is part of its letter, and of one that writers mostly leave out.
ACCENT = cython.declare(uint16_t, MARK)
POINT = cython.declare(uint16_t, 0)
FIRST_HAN = cython.declare(uint32_t, 0x4E00)
LAST_HAN = cython.declare(uint32_t, 0x9FFF)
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
        if character in _OTHER_TERMINALS or any(part in name for part in _TERMINAL_NAMES):
            return TERMINAL
    if category in ("Lu", "Lt"):
        return UPPER
    if category[0] == "L":
        return LOWER if category == "Ll" else CASELESS
    if category[0] == "N":
        return DIGITS
    return {"Cf": FORMAT, "Ps": OPENER, "Pe": CLOSER}.get(category, SYMBOL)


def is_symbol(character: str) -> bool:
    """Whether it is a mark that Unicode makes no stop, bracket or quote."""
    return _kind_of(character) == SYMBOL and unicodedata.category(character) == "Po"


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


def script_number(name: str) -> int:
    number = FIRST_SCRIPT + zlib.crc32(name.encode()) % (UNSPACED - FIRST_SCRIPT)
    return number | UNSPACED * (name in UNSPACED_SCRIPTS)


def _script_bits(character: str, kind: int) -> int:
    script, category = script_of(character), unicodedata.category(character)
    if kind == MARK and script in ("HEBREW", "ARABIC") and not "\u0653" <= character <= "\u0655":
        return POINT
    if kind == MARK:
        is_accent = script in ("COMBINING", "VARIATION", "HANGUL", "ARABIC", "EMOJI")
        return ACCENT if is_accent else script_number(script) | VOWEL_SIGN
    if LOWER <= kind <= UPPER:
        return script_number(script) | CAPITAL * (kind == UPPER)
    wide = unicodedata.east_asian_width(character) in ("W", "F", "H") or script in UNSPACED_SCRIPTS
    return (OPENER if category == "Pi" else kind) | UNSPACED * (wide and category[0] == "P")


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
    _scripts[code] = _script_bits(written, kind)
    _described[code] = kind | vowel * VOWEL | (width - 1) << 6 | _folded_code(character) << 8
    return _described[code]


def _describe_commonest() -> None:
    code: uint32_t
    for code in [*range(128), FIRST_HAN]:
        _describe(code)
    # These differ only in their codes.
    for code in range(FIRST_HAN, LAST_HAN + 1):
        _described[code] = _described[FIRST_HAN] & 255 | code << 8
        _scripts[code] = _scripts[FIRST_HAN]


_describe_commonest()


def _code_at(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    """The code of a character, which is then in the tables."""
    lead: uint32_t = text[position]
    if lead < 0x80:
        return lead
    # A short cut for the scripts of Asia.
    code: uint32_t = _three_bytes(text, position, size)
    return code if code and _described[code] else _decode(text, position, size)


def _han_at(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    """The code of a common Chinese character, or 0. These are too many to look up quickly."""
    code: uint32_t = _three_bytes(text, position, size)
    return code if FIRST_HAN <= code <= LAST_HAN else 0


def _three_bytes(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    """The code of a character of three bytes, or 0."""
    if position + 2 >= size or text[position] >> 4 != 14:
        return 0
    second: uint32_t = text[position + 1] ^ 0x80
    third: uint32_t = text[position + 2] ^ 0x80
    return (text[position] & 15) << 12 | second << 6 | third if second | third < 64 else 0


def _decode(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    lead: uint32_t = text[position]
    width: cython.int = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or width > size - position:
        return STRAY_BYTE
    code: uint32_t = lead & (0x7F >> width)
    index: cython.int
    for index in range(position + 1, position + width):
        if text[index] & 0xC0 != 0x80:
            return STRAY_BYTE
        code = code << 6 | text[index] & 0x3F
    if code < STRAY_BYTE and not _described[code]:
        _describe(code)
    return min(code, STRAY_BYTE)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek(text: cython.p_const_uchar, position: cython.int, size: cython.int) -> uint32_t:
    return _described[_code_at(text, position, size)]


@cython.cfunc
@cython.with_gil
@cython.exceptval(check=False)
def _unescape(entity: cython.p_const_uchar, size: cython.int) -> uint32_t:
    from html import unescape

    text = unescape(entity[:size].decode())
    return (_described[ord(text)] or _describe(ord(text))) if len(text) == 1 else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _entity(text: cython.p_const_uchar, position: cython.p_int, size: cython.int) -> uint32_t:
    """Describe the character of an entity like `&amp;` and move past it, or else return 0."""
    start: cython.int = position[0]
    if text[start] != ord("&"):
        return 0
    end: cython.int = start + 1
    while end < min(size - 1, start + MAX_ENTITY_BYTES) and text[end] < 128:
        if _described[text[end]] & 31 > DIGITS and text[end] != ord("#"):
            break
        end += 1
    if end >= size or text[end] != ord(";"):
        return 0
    letter: uint32_t = _unescape(text + start, end + 1 - start)
    position[0] = end + 1 if letter else start
    return letter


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
    at: cython.p_const_uchar = cursor.text + cursor.position
    if 0 < cursor.position < cursor.size - 1 and at[0] == ord(" ") and ord(" ") < at[1] < 127:
        cursor.position, cursor.character = cursor.position + 1, cursor.character + 1
        first.gap, first.start, first.first_character = ONE_SPACE, cursor.position, cursor.character
        return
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
    # With no space at all, the chunk before ended at a stop or was cut short for its length.
    if spaces == 0 and cursor.stopped:
        first.gap = NO_GAP
    elif newlines > 1 or spaces == 0 or at_start:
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
    # As bits: the kinds that the run is made of.
    kinds: uint32_t = 1 << DIGITS if first & 31 == DIGITS else 1 << LOWER | 1 << UPPER
    if first & 31 != DIGITS and not cursor.unspaced:
        kinds |= 1 << CASELESS
    elif first & 31 in (CASELESS, MARK):
        kinds = 1 << CASELESS
    position: cython.int = cursor.position
    key: uint64_t = 0
    length: cython.int = 0
    marks: cython.int = 0
    capitals: cython.int = 0
    flags: uint32_t = 0
    code: uint32_t
    while first & 31 == CASELESS and (code := _han_at(cursor.text, position, limit)):
        key, length, position, flags = mix(key, code), length + 1, position + 3, VOWEL
    while position < limit:
        letter: uint32_t = _peek(cursor.text, position, cursor.size)
        if kinds >> (letter & 31) & 1:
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
    piece.kind = CASELESS if first & 31 == MARK else first & 31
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
    """Read the rest of one emoji, bracket or double quote, or of a run of any other mark."""
    code: uint32_t = first >> 8
    piece.kind = SYMBOL if first & 31 in (MARK, FORMAT, SPACE, NEWLINE) else first & 31
    piece.key = code
    repeats: cython.bint = piece.kind in (TERMINAL, SYMBOL) or code == ord("'") or code == ord("`")
    half_flag: cython.bint = 0x1F1E6 <= code <= 0x1F1FF
    joining: cython.bint = False
    length: cython.int = 1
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
    # The stop that was read last, if only closing marks have followed it.
    stop: PieceView = cython.NULL
    cursor.stopped = False
    while cursor.position < limit:
        code: uint32_t = _code_at(cursor.text, cursor.position, cursor.size)
        letter: uint32_t = _described[code]
        if letter & 31 >= FORMAT:
            break
        piece: cython.pointer[Piece] = pieces + count
        piece.compound = piece.broken = False
        piece.unspaced = _scripts[code] & UNSPACED != 0 and (
            cursor.unspaced or letter & 31 > DIGITS
        )
        if stop and _scripts[code] & ~UNSPACED not in (TERMINAL, CLOSER, QUOTE):
            decimal: cython.bint = stop.key == ord("．") and letter & 31 == DIGITS
            if (stop.unspaced and not decimal) or (piece.unspaced and letter & 31 == CASELESS):
                cursor.stopped = True
                break
            stop = cython.NULL
        if count:
            piece.gap = NO_GAP
            piece.start, piece.first_character = cursor.position, cursor.character
        # A line may be wrapped before a vowel sign.
        if LOWER <= letter & 31 <= DIGITS or (piece.unspaced and letter & 31 == MARK and not count):
            _read_word(cursor, limit, letter, piece)
            # A backtick between letters is an apostrophe.
            mark = piece - 1
            if count > 1 and mark.key == ord("`") and is_letters(mark - 1) and is_letters(piece):
                mark.key, mark.shape = ord("'"), mark.shape & 255 | ord("'") << 8
        else:
            start: cython.int = cursor.position
            entity: uint32_t = _entity(cursor.text, cython.address(cursor.position), limit)
            piece.compound = entity != 0
            cursor.character += cursor.position - start if entity else 1
            cursor.position += 0 if entity else _width(letter)
            _read_symbol(cursor, limit, entity or letter, piece)
            if piece.kind == TERMINAL:
                stop = piece
        piece.end, piece.end_character = cursor.position, cursor.character
        count += 1
    return count


def read_letter(cursor: cython.pointer[Cursor], letter: cython.pointer[Letter]) -> cython.bint:
    """Read the next letter of a token, if it has one. Line breaks and their hyphens are passed."""
    code: uint32_t = _han_at(cursor.text, cursor.position, cursor.size)
    start: cython.int = cursor.position
    end: cython.int = start + 3
    # A short cut for Chinese. These bytes begin characters that are never part of another.
    if code and (end == cursor.size or 0xE4 <= cursor.text[end] <= 0xE9):
        at: cython.int = cursor.character
        letter[0] = Letter(code, _scripts[FIRST_HAN], 0, start, end, at, at + 1)
        cursor.position, cursor.character = end, at + 1
        return True
    letter.script = 0
    while cursor.position < cursor.size:
        code = _code_at(cursor.text, cursor.position, cursor.size)
        described: uint32_t = _described[code]
        start, end = cursor.position, cursor.position + _width(described)
        passed: cython.bint = described & 31 >= SPACE or (
            code == ord("-") and end < cursor.size and cursor.text[end] <= ord(" ")
        )
        if not passed and _scripts[code] not in (POINT, ACCENT, FORMAT):
            if letter.script:
                break
            letter.code = ord("0") if described & 31 == DIGITS else described >> 8
            letter.script, letter.point = _scripts[code], 0
            letter.start, letter.first_character = start, cursor.character
        elif _scripts[code] == POINT:
            letter.point = letter.point or code
        elif not passed:
            letter.code += described >> 8
        cursor.position, cursor.character = end, cursor.character + 1
        if not passed:
            letter.end, letter.end_character = end, cursor.character
    return letter.script != 0


def fingerprint(text: cython.p_const_uchar, start: cython.int, end: cython.int) -> uint64_t:
    """The key that `text[start:end]` would have if it were one piece."""
    key: uint64_t = 0
    while start < end:
        letter: uint32_t = _entity(text, cython.address(start), end)
        if not letter:
            letter = _peek(text, start, end)
            start += _width(letter)
        if letter >> 8 == ord("`"):
            letter = _described[ord("'")]
        key = key + (letter >> 8) if _attaches(letter) else _extend(key, letter)
    return key


def is_superscript(text: cython.p_const_uchar, piece: PieceView) -> cython.bint:
    code: uint32_t = _peek(text, piece.start, piece.end) >> 8
    return piece.kind == DIGITS and (code in (0xB2, 0xB3, 0xB9) or 0x2070 <= code <= 0x2079)


def step_back(text: cython.p_const_uchar, start: cython.int, end: cython.int) -> cython.int:
    """Where the last character of `text[start:end]` begins, taken with its combining marks."""
    position: cython.int
    if end > start and text[end - 1] == ord(";"):
        for position in range(max(start, end - MAX_ENTITY_BYTES), end):
            after: cython.int = position
            if _entity(text, cython.address(after), end) and after == end:
                return position
    position = end
    while position > start:
        position -= 1
        if text[position] & 0xC0 != 0x80 and not _attaches(_peek(text, position, end)):
            break
    return position


def letters_back(text: cython.p_const_uchar, piece: PieceView, count: cython.int) -> cython.int:
    """Where the last `count` letters of a piece begin."""
    position: cython.int = piece.end
    _: cython.int
    for _ in range(count):
        position = step_back(text, piece.start, position)
    return position


def last_letters(text: cython.p_const_uchar, piece: PieceView, count: cython.int) -> uint64_t:
    return fingerprint(text, letters_back(text, piece, count), piece.end)


def keys_of(words: Sequence[str]) -> NDArray[np.uint64]:
    """The fingerprint of each word."""
    encoded = (word.encode(errors="surrogatepass") for word in words)
    return np.array([fingerprint(word, 0, len(word)) for word in encoded], np.uint64)

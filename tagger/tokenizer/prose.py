"""Rules for what edited prose has and treebanks lack.

A treebank holds no line breaks, few footnotes, little dialogue and a fraction of its language's
abbreviations, so the classifier cannot learn these. The rules overrule it when text is split, and
are left out of its training. Most of them ask after a word's `traits`.

A sentence's buffer has a blank piece before its first, so `piece - 1` can always be read.
"""

import cython
from cython.cimports.libc.string import memmove
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import fingerprint, is_superscript, read_chunk
from cython.cimports.tagger.tokenizer.structs import (
    ABBREVIATION,
    BREAK,
    CASELESS,
    CLOSER,
    COMMON_WORD,
    COMPOUND_HEAD,
    DIGITS,
    HORIZON,
    LOWER,
    MIXED,
    NEVER_FINAL,
    NO_GAP,
    NUMBER_SUFFIX,
    OPENER,
    PRECEDES_NUMBERS,
    QUOTE,
    REPORTING_VERB,
    SENTENCE_STARTER,
    TERMINAL,
    TITLE,
    UPPER,
    WORD,
    Cursor,
    Piece,
    PieceView,
    is_initialism,
    is_letters,
    is_one_of,
    is_word,
    joined_key,
    mix,
)

EN_DASH = cython.declare(cython.uint, 0x2013)
DAGGER = cython.declare(cython.uint, 0x2020)
# The one that word processors export.
SYMBOL_FONT_BULLET = cython.declare(cython.uint, 0xF0B7)
# The most bytes of white space between the halves of a broken word.
MAX_INDENT = cython.declare(cython.int, 100)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_known(classifier: BoundaryClassifier, word: PieceView) -> cython.bint:
    return classifier.has(mix(word.key, LOWER), WORD) or classifier.word_class(word.key) != 0


def footnote_start(
    classifier: BoundaryClassifier,
    text: cython.p_const_uchar,
    pieces: PieceView,
    first: cython.int,
    end: cython.int,
) -> cython.int:
    """Where the marks in `stop.[12][a]`, `stop.¹²`, `stop.*` or `stop.12` begin; or else `end`."""
    at: cython.int = end
    while at > first + 2 and pieces[at - 1].key == ord("]"):
        opener: cython.int = at - 2
        # Spaces lie within the horizon, so a reader that starts at one knows that it is lost.
        while opener > max(first + 1, at - 8) and pieces[opener].key != ord("["):
            if pieces[opener].gap and (opener < end - HORIZON + 2 or pieces[opener].kind == TITLE):
                return end
            opener -= 1
        if pieces[opener].key != ord("[") or pieces[opener].gap:
            return end
        at = opener
    if at == end and end > first + 2 and not pieces[end - 1].gap:
        mark, word = pieces + end - 1, pieces + end - 3
        if is_one_of(mark, "*") or mark.key - DAGGER < 2 or is_superscript(text, mark):
            at -= 1
        elif mark.kind == DIGITS and mark.length < 4 and word.kind == LOWER and word.length > 3:
            # Not Fig.3, v.2 or backup.tar.1.
            plain: cython.bint = word.gap and (mark - 1).key == ord(".") and not (mark - 1).gap
            at -= plain and _is_known(classifier, word) and not is_shortened(classifier, word)
    stop: cython.int = at - 1
    while stop > max(first, at - 3) and pieces[stop].kind in (CLOSER, QUOTE):
        stop -= 1
    return at if pieces[stop].kind == TERMINAL and pieces[stop].length == 1 else end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_bullet(piece: PieceView) -> cython.bint:
    if piece.key == SYMBOL_FONT_BULLET:
        return True
    return piece.key in (ord("•"), ord("‣"), ord("⁃"), ord("∙"), ord("▪"), ord("●"), ord("◦"))


def is_list_marker(pieces: PieceView, count: cython.int) -> cython.bint:
    """Whether the pieces are one chunk such as `1.`, `2.3.`, `b)`, `(iv)`, `-` or `•`."""
    if count == 1:
        return _is_bullet(pieces) or pieces.key in (ord("-"), ord("*"), EN_DASH)
    last = pieces + count - 1
    if count > 6 or last.key not in (ord("."), ord(")")):
        return False
    opened: cython.bint = pieces.key == ord("(") and last.key == ord(")")
    index: cython.int
    for index in range(1, count):
        if pieces[index].gap:
            return False
    label = pieces + opened
    if is_letters(label):
        short: cython.bint = label.length == 1 or (
            label.length < 4 and opened and label.kind == LOWER
        )
        return label + 1 == last and short and (label.kind == LOWER or last.key == ord(")"))
    for index in range(opened, count - 1):
        if (index - opened) % 2 and pieces[index].key != ord("."):
            return False
        if not (index - opened) % 2 and (pieces[index].kind != DIGITS or pieces[index].length > 3):
            return False
    return label != last


def starts_item(
    classifier: BoundaryClassifier, sentence: PieceView, count: cython.int, ahead: cython.int
) -> cython.bint:
    """Whether the chunk after `sentence[:count]`, which begins a line, begins an item of a list.

    In wrapped text a line may as well begin with the `12.` of `He was 12.`, or with a dash.
    """
    marker, last = sentence + count, sentence + count - 1
    if not is_list_marker(marker, ahead):
        return False
    if _is_bullet(marker) or last.key == ord(":"):
        return True
    if last.kind == TERMINAL:
        # Not the page in `see p.` `12.`
        return not (count > 1 and is_letters(last - 1) and (last - 1).length < 4) or ahead == 1
    opening: cython.int = 1
    while opening < min(count, 7) and not sentence[opening].gap:
        opening += 1
    if is_list_marker(sentence, opening):
        return True
    numbered: cython.bint = marker.kind == DIGITS and marker.length < 3 and ahead == 2
    expected: cython.bint = not classifier.has_traits or classifier.word_has(last, PRECEDES_NUMBERS)
    if numbered and not expected and last.kind == LOWER:
        return (marker + 1).key == ord(".")
    # After a short heading.
    is_first: cython.bint = marker.key == ord("1") or (ahead == 1 and marker.key != EN_DASH)
    return is_first and count < 6


def is_ordinal(pieces: PieceView, first: cython.int, stop: cython.int) -> cython.bint:
    """Whether the number before the stop that ends `pieces[first:]` counts something.

    It does before a word in lower case, after a colon, and after the number before it.
    """
    number = pieces + stop - 1
    if stop == first or number.kind != DIGITS or number.length > 3 or not number.gap:
        return False
    if pieces[stop + 1].kind == LOWER or (stop > first + 1 and (number - 1).key == ord(":")):
        return True
    index: cython.int
    for index in range(stop - 3, first - 1, -1):
        if pieces[index].key == number.key - 1 and pieces[index + 1].key == ord("."):
            return pieces[index].gap != NO_GAP and pieces[index + 2].gap != NO_GAP
    return False


def is_shortened(classifier: BoundaryClassifier, word: PieceView) -> cython.bint:
    """Whether a word with a stop is an abbreviation, by its look, the corpus or raw text."""
    return (
        is_initialism(word)
        or classifier.word_has(word, ABBREVIATION)
        or classifier.is_abbreviation(word)
    )


def may_be_shortened(
    classifier: BoundaryClassifier, word: PieceView, following: PieceView
) -> cython.bint:
    """Whether a stop stands between a rare word and lower case, as in `approx. ten` or `ch. 4`."""
    if word.kind not in (LOWER, TITLE) or not word.gap or not classifier.has_traits:
        return False
    if not (following.kind == DIGITS or (following.kind == LOWER and following.length > 1)):
        return False
    if _is_known(classifier, word):
        return word.kind == LOWER and word.length < 4 and not classifier.word_has(word, COMMON_WORD)
    return word.length < (4 if following.kind == DIGITS or word.kind == TITLE else 6)


def ends_after_abbreviation(
    classifier: BoundaryClassifier, word: PieceView, following: PieceView, ahead: cython.int
) -> cython.int:
    """1 if a sentence ends with `word` and its stop, -1 if not, and 0 for no opinion."""
    opened: cython.bint = ahead > 1 and following.kind in (QUOTE, OPENER)
    coming = following + opened
    has_stop: cython.bint = ahead > opened + 1 and (coming + 1).key == ord(".")
    never_final: cython.bint = classifier.word_has(word, NEVER_FINAL)
    if classifier.word_has(coming, SENTENCE_STARTER) and not has_stop:
        if is_initialism(word) and word.kind == TITLE:
            return following.kind != OPENER
        if never_final:
            return -1
        # A lone letter after a word is no initial: plan B.
        is_initial: cython.bint = word.length == 1 and word.gap and (word - 1).kind != LOWER
        return not opened and not is_initial and is_shortened(classifier, word)
    if never_final:
        return -1
    if classifier.word_has(word, ABBREVIATION):
        goes_on: cython.bint = coming.kind in (LOWER, DIGITS) or following.kind == OPENER
        return -1 if goes_on or (word.kind == TITLE and coming.kind == TITLE) else 0
    return 0


def reporting_verb(
    classifier: BoundaryClassifier,
    cursor: cython.pointer[Cursor],
    name: PieceView,
    count: cython.int,
) -> cython.int:
    """Where the verb of `Tom asked` or `Mr. Tom Lee asked` starts in the text, or 0.

    `name[:count]` is the first chunk. The others are read with `cursor`, whose text must be
    shorter than 128 bytes from here.
    """
    if name.kind != TITLE or classifier.word_has(name, SENTENCE_STARTER):
        return 0
    buffer = cython.declare(Piece[130])
    buffer[0] = name[count - 1]
    chunk: PieceView = name
    _: cython.int
    for _ in range(3):
        titled: cython.bint = count == 2 and chunk.length < 5 and (chunk + 1).key == ord(".")
        if chunk.kind not in (TITLE, MIXED) or not (is_letters(chunk + count - 1) or titled):
            return 0
        count = read_chunk(cursor, buffer + 1)
        chunk = buffer + 1
        if not count or chunk.gap == BREAK:
            return 0
        if chunk.kind == LOWER:
            # With few such verbs known, a clause that is only a name and a verb is taken for one.
            bare: cython.bint = count == 2 and (chunk + 1).key == ord(".") and not titled
            guessed: cython.bint = bare and classifier.guesses_reporting_verbs
            return chunk.start if guessed or classifier.word_has(chunk, REPORTING_VERB) else 0
    return 0


def run_on(classifier: BoundaryClassifier, chunk: PieceView, count: cython.int) -> cython.int:
    """The piece at which a sentence starts inside a chunk, as in `boat.Nobody`; or 0."""
    start: cython.int = 0
    index: cython.int
    for index in range(2, count):
        if (chunk + index - 1).kind == TERMINAL and is_word(chunk + index):
            if start:
                return 0
            start = index
    if not start or chunk[start].kind != TITLE:
        return 0
    for index in range(count):
        # The marks of addresses, paths and code.
        if is_one_of(chunk + index, "/\\@_=<>{}#") or (
            index > start and chunk[index].kind == OPENER
        ):
            return 0
    left, stop, right = chunk + start - 2, chunk + start - 1, chunk + start
    if not (is_word(left) or left.kind in (CLOSER, QUOTE)):
        return 0
    if stop.key != ord("."):
        return start if is_one_of(stop, "?!") and right.length > 1 else 0
    if is_letters(left) and (
        (left.length == 1 and left.kind != LOWER) or is_shortened(classifier, left)
    ):
        return 0
    if right.length == 1:
        is_initial: cython.bint = start + 1 < count and (right + 1).key == ord(".")
        is_lone_word: cython.bint = right.key in (ord("i"), ord("a")) and not is_initial
        if not (is_lone_word and left.kind == LOWER and classifier.word_class(right.key)):
            return 0
    if classifier.word_has(right, SENTENCE_STARTER):
        return start
    # File types and domains are short, and names in code are seldom words.
    if left.kind == LOWER and _is_known(classifier, left):
        return start if right.length > 4 or _is_known(classifier, right) else 0
    return 0


def mend_word(
    classifier: BoundaryClassifier,
    text: cython.p_const_uchar,
    following: cython.pointer[Piece],
    ahead: cython.int,
) -> cython.int:
    """Join a word that a hyphen breaks before the chunk `following[:ahead]`, which begins a line.

    The rest of the chunk moves up. Return how many pieces that saves, or 0 for no such word.
    """
    last = following - 1
    hyphen: cython.bint = last.key == ord("-") and not last.gap
    soft: cython.bint = (
        last.end - last.start > 2 and text[last.end - 2] == 0xC2 and text[last.end - 1] == 0xAD
    )
    left = last - hyphen
    if not (hyphen or soft) or not is_letters(left) or left.broken or following.unspaced:
        return 0
    if following.kind not in (LOWER, CASELESS) and not following.kind == UPPER == left.kind:
        return 0
    if following.start - last.end > MAX_INDENT:
        return 0
    whole: Piece = left[0]
    whole.key = joined_key(left, following)
    if hyphen and not classifier.has(mix(whole.key, LOWER), WORD):
        if classifier.has(mix(left.key, LOWER), COMPOUND_HEAD) or left.length == 1:
            return 0
        halves_known: cython.bint = _is_known(classifier, left) and _is_known(classifier, following)
        if classifier.has_traits and halves_known:
            return 0
        # A model with no traits has only its classes to go by.
        if not classifier.has_traits and not classifier.word_class(whole.key):
            return 0
    whole.end, whole.end_character = following.end, following.end_character
    whole.length = min(255, left.length + following.length)
    whole.shape = (left.shape | following.shape & ~31) & 255 | min(whole.length, 5) << 8
    whole.broken = True
    left[0] = whole
    memmove(left + 1, following + 1, (ahead - 1) * cython.sizeof(Piece))
    return 1 + hyphen


def is_unit(classifier: BoundaryClassifier, first: PieceView, unit: PieceView) -> cython.bint:
    """Whether `unit` is the `ml` of `250ml`, in a token that begins at piece `first`."""
    number, after = unit - 1, unit + 1
    if number.kind != DIGITS or not is_letters(unit) or first.kind != DIGITS:
        return False
    if not first.gap and is_word(first - 1):
        return False
    if number != first and (number != first + 2 or is_letters(first + 1)):
        return False
    if not after.gap and (is_word(after) or is_one_of(after, "_@")):
        return False
    # A letter after a lone digit is as often a label: 2a, 3d.
    if unit.length == 1 and (unit.kind != LOWER or (number.length == 1 and number == first)):
        return False
    # Codes such as 4105SF and names such as 4gamer.
    if (unit.kind == UPPER and number.length > 3) or (
        unit.length > 4 and not _is_known(classifier, unit)
    ):
        return False
    return not classifier.has(mix(unit.key, LOWER), NUMBER_SUFFIX)


def is_file_type(classifier: BoundaryClassifier, dot: PieceView) -> cython.bint:
    """Whether a piece is the dot of `notes.txt` or `scan.PDF`."""
    name, ending = dot - 1, dot + 1
    if dot.key != ord(".") or dot.gap or ending.gap or not is_word(name):
        return False
    if ending.kind not in (LOWER, UPPER) or not 2 <= ending.length <= 4 or name.length < 2:
        return False
    if not classifier.has_traits or classifier.has(mix(ending.key, TITLE), SENTENCE_STARTER):
        return False
    if ending.kind == LOWER and classifier.word_has(ending, COMMON_WORD):
        return False
    return not (is_letters(name) and is_shortened(classifier, name))


def is_clitic(
    classifier: BoundaryClassifier, text: cython.p_const_uchar, mark: PieceView
) -> cython.bint:
    """Whether a piece is the hyphen that begins a pronoun, as in `veux-tu`."""
    host, word, after, last = mark - 1, mark + 1, mark + 2, mark + 3
    if mark.key != ord("-") or mark.gap or word.gap or not is_letters(host) or word.kind != LOWER:
        return False
    if (host - 1).key == ord("-") or (after.key == ord("'") and not after.gap):
        return False
    if after.key == ord("-"):
        # Only a linking letter may come between, as in a-t-il.
        return word.length == 1 and classifier.word_class(last.key) == classifier.clitic_class
    if classifier.word_class(fingerprint(text, host.start, word.end)):
        return False
    return word.length < 3 or classifier.word_class(word.key) == classifier.clitic_class

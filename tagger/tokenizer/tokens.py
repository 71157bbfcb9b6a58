"""Joining the pieces of a sentence into tokens, as they are written.

Links, e-mail addresses, ISO dates, exponents, emoticons and emoji follow fixed rules. A script
without spaces is left whole, for the segmenter. Every other joint is put to the classifier.
Throughout, the token being built starts at piece `first`, and the joint in question lies between
`left` and `right`. The sentence has blank pieces on either side, so a rule needs no bounds.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import fingerprint, last_letters
from cython.cimports.tagger.tokenizer.prose import (
    footnote_start,
    is_clitic,
    is_file_type,
    is_unit,
    may_be_shortened,
)
from cython.cimports.tagger.tokenizer.structs import (
    ABBREVIATION,
    BLANK,
    CASELESS,
    CLOSER,
    DIGITS,
    EMOJI,
    LOWER,
    NO_GAP,
    ONE_SPACE,
    OPENER,
    QUOTE,
    STARTS_TOKEN,
    TERMINAL,
    TITLE,
    UPPER,
    Piece,
    PieceView,
    is_letters,
    is_one_of,
    is_unspaced,
    is_word,
    mix,
    outline,
    pad,
)

WWW = cython.declare(uint64_t, fingerprint(b"www", 0, 3))
# In pieces. The bound keeps the search linear in a chunk like a.a.a.a with no @ in it.
MAX_MAILBOX_PIECES = cython.declare(cython.int, 24)


def _link_size(first: PieceView) -> cython.int:
    """The pieces of a URL that starts at `first`, less the punctuation around it; or 0."""
    second, third, fourth = first + 1, first + 2, first + 3
    has_scheme: cython.bint = second.key == ord(":") and third.length > 1 and is_one_of(third, "/")
    has_path: cython.bint = third.length in (2, 3) and fourth.key == ord("/") and not fourth.gap
    is_host: cython.bint = first.key == WWW or (third.kind == LOWER and has_path)
    if not (has_scheme or (second.key == ord(".") and is_host)):
        return 0
    size: cython.int = 0
    depth: cython.int = 0
    piece: PieceView = third
    while not (piece.gap or piece.unspaced or piece.kind == EMOJI or is_one_of(piece, '"<>')):
        depth += (piece.kind == OPENER) - (piece.kind == CLOSER)
        if depth < 0 or (piece.kind > DIGITS and piece.shape >> 8 > 127):
            break
        if is_word(piece) or piece.kind == CLOSER or is_one_of(piece, "/=_#"):
            size = piece + 1 - first
        piece += 1
    return size


def _address_size(first: PieceView) -> cython.int:
    """The pieces of an e-mail address that starts at `first`, or 0."""
    size: cython.int = 0
    in_domain: cython.bint = False
    piece: PieceView = first + 1
    while not (piece.gap or piece.unspaced) and (size or piece - first <= MAX_MAILBOX_PIECES):
        if is_word(piece):
            size = piece + 1 - first if in_domain else 0
        elif piece.key == ord("@") and not in_domain:
            in_domain = True
        elif is_one_of(piece, "."):
            # Archives shorten addresses to name...@host, but elsewhere dots in a row end one.
            if piece.length > 1 and piece[1].key != ord("@"):
                break
        elif not is_one_of(piece, "-_") and (in_domain or not is_one_of(piece, "+%'")):
            break
        piece += 1
    return size


def _number_size(first: PieceView) -> cython.int:
    """The pieces of a date like 2024-01-31 or a number like 4.2e-10 at `first`, or 0."""
    if first.kind != DIGITS:
        return 0
    if first.length == 4 and _digits_after(first + 1, "-") == 2:
        return 5 if _digits_after(first + 3, "-") == 2 else 0
    letter: PieceView = first + (3 if _digits_after(first + 1, ".") else 1)
    if letter.key != ord("e") or letter.gap or letter[1].gap:
        return 0
    after: PieceView = letter + (3 if _digits_after(letter + 1, "+-") else 2)
    ends: cython.bint = after.gap or after.unspaced or not is_word(after)
    return after - first if (after - 1).kind == DIGITS and ends else 0


def _digits_after(mark: PieceView, marks: cython.p_const_char) -> cython.int:
    """How many digits follow a piece, if that is one of `marks` with no space around it."""
    digits = mark + 1
    if mark.gap or digits.gap or mark.length > 1 or not is_one_of(mark, marks):
        return 0
    return digits.length if digits.kind == DIGITS else 0


def _emoticon_size(eyes: PieceView) -> cython.int:
    """The pieces of a face such as :-) that is a chunk of its own, or 0."""
    if not (eyes.gap and eyes.length == 1 and is_one_of(eyes, ":;=")):
        return 0
    mouth: PieceView = eyes + (2 if eyes[1].key == ord("-") else 1)
    is_mouth: cython.bint = is_one_of(mouth, "()[]/|") or mouth.key in (ord("d"), ord("p"))
    return mouth + 1 - eyes if is_mouth and not mouth.gap and mouth[1].gap else 0


def _fixed_size(first: PieceView) -> cython.int:
    """The pieces of a token that fixed rules make from `first` on, or 0."""
    if first[1].gap or first.unspaced:
        return 0
    if not is_word(first):
        return _emoticon_size(first)
    return _link_size(first) or _address_size(first) or _number_size(first)


def _is_infix(mark: PieceView) -> cython.bint:
    """Whether a piece is a mark inside a word or number, as in o'clock or 3.14."""
    left, right = mark - 1, mark + 1
    if mark.gap or right.gap or not (is_word(left) and is_word(right)):
        return False
    if mark.length > 1:
        return is_one_of(mark, "_")
    if left.kind == DIGITS and right.kind == DIGITS:
        return is_one_of(mark, ".,:/-'_") or mark.key in (ord("٫"), ord("٬"), ord("．"))
    if mark.key == ord("."):
        return right.kind in (LOWER, DIGITS) or (left.length < 3 and right.length == 1)
    if mark.key == ord("&"):
        return left.kind in (UPPER, TITLE) and right.kind in (UPPER, TITLE)
    return is_one_of(mark, "'-_") or mark.key == ord("·")


def _rule_joins(classifier: BoundaryClassifier, first: PieceView, right: PieceView) -> cython.bint:
    """What the general rules say of a joint."""
    before, left, after = right - 2, right - 1, right + 1
    if right.gap:
        return False
    if is_word(right):
        if is_word(left):
            return True
        if left > first:
            return _is_infix(left)
        # @name, #topic, .5
        if is_letters(right):
            return left.gap and left.key in (ord("@"), ord("#"))
        return left.gap and left.key == ord(".")
    if _is_infix(right):
        return True
    if right.key == ord(".") and is_letters(left):
        if left.length == 1 and before > first and before.key == ord("."):
            return True
        short: cython.bint = left.length < 4 and after.kind != QUOTE
        return _goes_on(after) and (short or classifier.is_abbreviation(left))
    return left.kind == TERMINAL and is_one_of(left, "?!") and is_one_of(right, "?!")


def _goes_on(after: PieceView) -> cython.bint:
    """Whether the sentence goes on with this piece, so that a stop before it is not its end."""
    return after.kind != BLANK and (after.gap or is_one_of(after, ",;:"))


def _is_for_segmenter(classifier: BoundaryClassifier, right: PieceView) -> cython.bint:
    """Whether a word might run over a joint that has a script without spaces on one side."""
    other = right - is_unspaced(right)
    key: uint64_t = ord("0") if other.kind == DIGITS else other.key
    if right.gap or is_letters(other):
        return not right.gap and other.unspaced
    return classifier.inner_marks.find_key(key) >= 0 and not _fixed_size(right)


def _apostrophe_rule(
    classifier: BoundaryClassifier, text: cython.p_const_uchar, piece: PieceView
) -> cython.float:
    """The log odds of a split before an apostrophe or the piece after it, by the corpus; or 0."""
    opens: cython.bint = is_letters(piece)
    mark = piece - opens
    left, right = mark - 1, mark + 1
    has_left: cython.bint = is_letters(left) and not mark.gap
    has_right: cython.bint = is_letters(right) and not right.gap
    if mark.key != ord("'") or not (has_left or has_right):
        return 0
    if has_left and has_right:
        # A long elision, as in lorsqu' on, is too rare to be learned before every word.
        if left.length < 3 or not classifier.word_class(mix(left.key, mark.key)):
            return 0
        whole: uint64_t = fingerprint(text, left.start, right.end)
        if classifier.closing_apostrophes or classifier.word_class(whole):
            return 0
        return 20 if opens else -20
    if opens:
        return -3 * classifier.opening_apostrophes
    return -3 * (has_left and classifier.closing_apostrophes)


def _starts_token(
    classifier: BoundaryClassifier, text: cython.p_const_uchar, first: PieceView, right: PieceView
) -> cython.bint:
    earlier, before, left, after, later = right - 3, right - 2, right - 1, right + 1, right + 2
    if left.kind == EMOJI or right.kind == EMOJI:
        return True
    if is_unspaced(left) or is_unspaced(right):
        return not _is_for_segmenter(classifier, right)
    # An entity that stands for a letter.
    if (left.compound or right.compound) and is_letters(left) and is_letters(right):
        return right.gap != NO_GAP
    if right.key == ord(",") and after.gap and is_word(left):
        return True
    if not classifier.training:
        if classifier.splits_units and is_unit(classifier, first, right):
            return True
        if is_file_type(classifier, left if left > first and is_word(right) else right):
            return False
        if classifier.clitic_class and is_clitic(classifier, text, right - is_letters(right)):
            return not is_letters(right)
        # A number with several groups of thousands: 2 300 000.
        several: cython.bint = left > first or (after.kind == DIGITS and after.length == 3)
        is_group: cython.bint = right.kind == DIGITS and left.length <= 3 == right.length
        if right.gap and is_group and several and classifier.edition > 1:
            return False
        # A ruled line: ----==
        if is_one_of(left, "-=") and is_one_of(right, "-=") and max(left.length, right.length) > 2:
            return False
    joins: cython.bint = _rule_joins(classifier, first, right)
    # Letters are all alike to the situation; each mark is its own.
    situation: uint64_t = mix(
        left.kind == DIGITS if is_word(left) else outline(left),
        right.kind == DIGITS if is_word(right) else right.shape,
    )
    so_far: uint64_t = mix(min(right - first, 3), after.kind == BLANK)
    spaced: cython.bint = after.gap != NO_GAP
    pair: uint64_t = mix(outline(left), outline(right))
    wide: uint64_t = mix(mix(pair, outline(before)), outline(after))
    joined_class: uint64_t = classifier.word_class(mix(left.key, right.key))
    spacing: uint64_t = mix(mix(left.gap != NO_GAP, before.kind), mix(spaced, after.kind))
    features = cython.declare(
        uint64_t[20],
        [
            mix(mix(situation, right.gap != NO_GAP), STARTS_TOKEN),
            mix(so_far, joins),
            mix(mix(joined_class, classifier.word_class(left.key) != 0), so_far),
            mix(pair, so_far),
            mix(spacing, so_far),
            mix(mix(pair, outline(before)), so_far),
            mix(mix(pair, outline(after)), so_far),
            mix(wide, outline(later)),
            mix(mix(wide, outline(earlier)), so_far),
            mix(left.key, so_far),
            mix(right.key, so_far),
            mix(left.key, right.key),
            mix(mix(left.key, left.kind), mix(right.key, spaced)),
            mix(mix(after.key, spaced), right.key),
            mix(mix(before.key, left.key), so_far),
            mix(mix(left.key, right.key), after.key),
            mix(mix(classifier.word_class(left.key), classifier.word_class(right.key)), so_far),
            mix(mix(classifier.word_class(after.key), spaced), so_far),
            mix(mix(before.key, left.key), right.key),
            0,
        ],
    )
    # Corpora differ most on hyphens between words, so there the rule gives way easily.
    hyphen: cython.bint = right.key == ord("-") and is_letters(left) and is_letters(after)
    rule: cython.float = 3 if not joins else -1 if hyphen else -3
    if right.key == ord(".") and not classifier.training and _goes_on(after):
        known: cython.bint = classifier.word_has(left, ABBREVIATION)
        # A corpus that always splits off the stop can still outweigh this.
        rule = -7 if known or may_be_shortened(classifier, left, after) else rule
    if classifier.edition == 1 or not (is_one_of(left, "'") or is_one_of(right, "'")):
        return classifier.decide(STARTS_TOKEN, right.start, rule, features, 18)
    features[19] = last_letters(text, before, 2)
    rule = _apostrophe_rule(classifier, text, right) or rule
    return classifier.decide(STARTS_TOKEN, right.start, rule, features, 20)


def _may_join(classifier: BoundaryClassifier, left: PieceView, right: PieceView) -> cython.bint:
    """Whether the pieces touch, or lie across a space that the corpus has inside such words."""
    if right.gap != ONE_SPACE:
        return right.gap == NO_GAP
    if classifier.spaced_words and is_letters(left) and is_letters(right):
        return True
    return classifier.spaced_numbers and left.kind == DIGITS == right.kind


def join_pieces(
    classifier: BoundaryClassifier,
    text: cython.p_const_uchar,
    pieces: PieceView,
    count: cython.int,
    tokens: cython.pointer[Piece],
) -> cython.int:
    """Write the sentence's tokens, with blank ones around them, and return their count."""
    made: cython.int = 0
    first: PieceView = pieces
    note: PieceView = pieces + count
    if not classifier.training:
        note = pieces + footnote_start(classifier, text, pieces, 0, count)
    while first.kind != BLANK:
        fixed: cython.int = _fixed_size(first)
        end: PieceView = first + max(fixed, 1)
        while not fixed and _may_join(classifier, end - 1, end):
            # A footnote's mark and the stop before it stand apart.
            at_note: cython.bint = end == note or (end + 1 == note and is_word(note))
            if at_note or _starts_token(classifier, text, first, end):
                break
            end += 1
        token = tokens + made
        token[0] = first[0]
        token.fixed = fixed != 0
        if end > first + 1:
            token.compound = True
            token.end, token.end_character = (end - 1).end, (end - 1).end_character
            token.key = fingerprint(text, token.start, token.end)
            while first < end:
                if is_unspaced(first):
                    token.kind, token.unspaced = CASELESS, True
                token.broken |= first.broken
                first += 1
        made, first = made + 1, end
    pad(tokens, made)
    return made

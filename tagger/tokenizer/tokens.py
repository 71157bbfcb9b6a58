"""Joining the pieces of a sentence into tokens, as they are written.

Links, e-mail addresses, ISO dates, exponents, emoticons and emoji follow fixed rules. A script
without spaces is left whole, for the segmenter. Every other joint is put to the classifier.
Throughout, the sentence is `pieces[:count]`, the token being built starts at piece `first`, and the
joint in question comes before piece `index`.
"""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.tagger.tokenizer.boundary_classifier import BoundaryClassifier
from cython.cimports.tagger.tokenizer.pieces import fingerprint, step_back
from cython.cimports.tagger.tokenizer.prose import (
    footnote_start,
    is_clitic,
    is_file_type,
    is_unit,
    may_be_shortened,
)
from cython.cimports.tagger.tokenizer.structs import (
    ABBREVIATION,
    CASELESS,
    CLOSER,
    DIGITS,
    EMOJI,
    LOWER,
    NO_GAP,
    ONE_SPACE,
    OPENER,
    QUOTE,
    SPACED_NUMBERS,
    SPACED_WORDS,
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
    piece_at,
)

WWW = cython.declare(uint64_t, fingerprint(b"www", 0, 3))
# In pieces. The bound keeps the search linear in a chunk like a.a.a.a with no @ in it.
MAX_MAILBOX_PIECES = cython.declare(cython.int, 24)


def _link_end(pieces: PieceView, count: cython.int, first: cython.int) -> cython.int:
    """The end of a URL that starts at `first`, less the punctuation around it; or 0."""
    second, third = pieces + first + 1, piece_at(pieces, count, first + 2)
    fourth = piece_at(pieces, count, first + 3)
    has_scheme: cython.bint = second.key == ord(":") and third.length > 1 and is_one_of(third, "/")
    is_host: cython.bint = second.key == ord(".") and (
        pieces[first].key == WWW
        or (
            third.kind == LOWER
            and third.length in (2, 3)
            and fourth.key == ord("/")
            and not fourth.gap
        )
    )
    if third.gap or not (has_scheme or is_host):
        return 0
    end: cython.int = 0
    depth: cython.int = 0
    index: cython.int
    for index in range(first + 2, count):
        piece = pieces + index
        depth += (piece.kind == OPENER) - (piece.kind == CLOSER)
        if (
            piece.gap
            or depth < 0
            or piece.kind == EMOJI
            or piece.unspaced
            or is_one_of(piece, '"<>')
        ):
            break
        if piece.kind > DIGITS and piece.shape >> 8 > 127:
            break
        if is_word(piece) or piece.kind == CLOSER or is_one_of(piece, "/=_#"):
            end = index + 1
    return end


def _address_end(pieces: PieceView, count: cython.int, first: cython.int) -> cython.int:
    """The end of an e-mail address that starts at `first`, or 0."""
    end: cython.int = 0
    in_domain: cython.bint = False
    index: cython.int
    for index in range(first + 1, count):
        piece = pieces + index
        if piece.gap or piece.unspaced or (not end and index > first + MAX_MAILBOX_PIECES):
            break
        if is_word(piece):
            end = index + 1 if in_domain else 0
        elif piece.key == ord("@") and not in_domain:
            in_domain = True
        elif is_one_of(piece, "."):
            # Archives shorten addresses to name...@host, but elsewhere dots in a row end one.
            if piece.length > 1 and piece_at(pieces, count, index + 1).key != ord("@"):
                break
        elif not is_one_of(piece, "-_") and (in_domain or not is_one_of(piece, "+%'")):
            break
    return end


def _number_end(pieces: PieceView, count: cython.int, first: cython.int) -> cython.int:
    """The end of a date like 2024-01-31 or a number like 4.2e-10 that starts at `first`, or 0."""
    if pieces[first].kind != DIGITS:
        return 0
    if pieces[first].length == 4 and _digits_after(pieces, count, first + 1, "-") == 2:
        return first + 5 if _digits_after(pieces, count, first + 3, "-") == 2 else 0
    at: cython.int = first + (3 if _digits_after(pieces, count, first + 1, ".") else 1)
    if at + 1 >= count or pieces[at].key != ord("e") or pieces[at].gap or pieces[at + 1].gap:
        return 0
    end: cython.int = at + 2 + (_digits_after(pieces, count, at + 1, "+-") > 0)
    after = piece_at(pieces, count, end)
    return (
        end
        if pieces[end - 1].kind == DIGITS and (after.gap or after.unspaced or not is_word(after))
        else 0
    )


def _digits_after(
    pieces: PieceView, count: cython.int, index: cython.int, marks: cython.p_const_char
) -> cython.int:
    """How many digits follow piece `index`, if that is one of `marks` with no space around it."""
    mark, digits = piece_at(pieces, count, index), piece_at(pieces, count, index + 1)
    if mark.gap or digits.gap or mark.length > 1 or not is_one_of(mark, marks):
        return 0
    return digits.length if digits.kind == DIGITS else 0


def _emoticon_end(pieces: PieceView, count: cython.int, first: cython.int) -> cython.int:
    """The end of a face such as :-) that is a chunk of its own, or 0."""
    if not (pieces[first].gap and pieces[first].length == 1 and is_one_of(pieces + first, ":;=")):
        return 0
    index: cython.int = first + 1 + (pieces[first + 1].key == ord("-"))
    mouth = piece_at(pieces, count, index)
    if mouth.gap or not (
        is_one_of(mouth, "()[]/|") or (mouth.key == ord("d") or mouth.key == ord("p"))
    ):
        return 0
    return index + 1 if piece_at(pieces, count, index + 1).gap else 0


def _is_infix(pieces: PieceView, count: cython.int, index: cython.int) -> cython.bint:
    """Whether piece `index` is a mark inside a word or number, as in o'clock or 3.14."""
    left, mark = piece_at(pieces, count, index - 1), pieces + index
    right = piece_at(pieces, count, index + 1)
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


def _rule_joins(
    classifier: BoundaryClassifier,
    pieces: PieceView,
    count: cython.int,
    first: cython.int,
    index: cython.int,
) -> cython.bint:
    """What the general rules say of a joint."""
    left, right = pieces + index - 1, pieces + index
    after = piece_at(pieces, count, index + 1)
    if right.gap:
        return False
    if is_word(right):
        if is_word(left):
            return True
        if index - 1 > first:
            return _is_infix(pieces, count, index - 1)
        # @name, #topic, .5
        return left.gap != NO_GAP and (
            (left.key == ord("@") or left.key == ord("#"))
            if is_letters(right)
            else left.key == ord(".")
        )
    if _is_infix(pieces, count, index):
        return True
    if right.key == ord(".") and is_letters(left):
        if left.length == 1 and index - 2 > first and pieces[index - 2].key == ord("."):
            return True
        # The sentence goes on, so this stop is not its end.
        goes_on: cython.bint = index + 1 < count and (after.gap or is_one_of(after, ",;:"))
        return goes_on and (
            classifier.is_abbreviation(left) or (left.length < 4 and after.kind != QUOTE)
        )
    return left.kind == TERMINAL and is_one_of(left, "?!") and is_one_of(right, "?!")


def _fixed_end(pieces: PieceView, count: cython.int, first: cython.int) -> cython.int:
    """The end of a token that fixed rules make of the pieces from `first` on, or 0."""
    if first + 1 == count or pieces[first + 1].gap or pieces[first].unspaced:
        return 0
    if not is_word(pieces + first):
        return _emoticon_end(pieces, count, first)
    end: cython.int = _link_end(pieces, count, first) or _address_end(pieces, count, first)
    return end or _number_end(pieces, count, first)


def _is_for_segmenter(
    classifier: BoundaryClassifier, pieces: PieceView, count: cython.int, index: cython.int
) -> cython.bint:
    """Whether a word might run over a joint that has a script without spaces on one side."""
    other = pieces + index - is_unspaced(pieces + index)
    key: uint64_t = ord("0") if other.kind == DIGITS else other.key
    if pieces[index].gap or is_letters(other):
        return not pieces[index].gap and other.unspaced
    return classifier.inner_marks.find_key(key) >= 0 and not _fixed_end(pieces, count, index)


def _apostrophe_rule(
    classifier: BoundaryClassifier,
    text: cython.p_const_uchar,
    pieces: PieceView,
    count: cython.int,
    index: cython.int,
) -> cython.float:
    """The log odds of a split beside an apostrophe, by how the corpus uses those; or 0."""
    opens: cython.bint = is_letters(pieces + index)
    mark = pieces + index - opens
    left, right = mark - 1, piece_at(pieces, count, index - opens + 1)
    has_left: cython.bint = is_letters(left) and not mark.gap
    has_right: cython.bint = is_letters(right) and not right.gap
    if mark.key != ord("'") or not (has_left or has_right):
        return 0
    if has_left and has_right:
        # A long elision, as in lorsqu' on, is too rare to be learned before every word.
        elided: cython.bint = (
            left.length > 2 and classifier.word_class(mix(left.key, mark.key)) != 0
        )
        if (
            not elided
            or classifier.closing_apostrophes
            or classifier.word_class(fingerprint(text, left.start, right.end))
        ):
            return 0
        return 20 if opens else -20
    if opens:
        return -3 * classifier.opening_apostrophes
    return -3 * (has_left and classifier.closing_apostrophes)


def _starts_token(
    classifier: BoundaryClassifier,
    text: cython.p_const_uchar,
    pieces: PieceView,
    count: cython.int,
    first: cython.int,
    index: cython.int,
) -> cython.bint:
    left, right = pieces + index - 1, pieces + index
    before, after = piece_at(pieces, count, index - 2), piece_at(pieces, count, index + 1)
    if left.kind == EMOJI or right.kind == EMOJI:
        return True
    if is_unspaced(left) or is_unspaced(right):
        return not _is_for_segmenter(classifier, pieces, count, index)
    # An entity that stands for a letter.
    if (left.compound or right.compound) and is_letters(left) and is_letters(right):
        return right.gap != NO_GAP
    if right.key == ord(",") and after.gap and is_word(left):
        return True
    if not classifier.training:
        if classifier.splits_units and is_unit(classifier, pieces, count, first, index):
            return True
        if is_file_type(classifier, pieces, count, index - (index - 1 > first and is_word(right))):
            return False
        if classifier.clitic_class and is_clitic(
            classifier, text, pieces, count, index - is_letters(right)
        ):
            return not is_letters(right)
        # A number with several groups of thousands: 2 300 000.
        grouped: cython.bint = (
            right.gap and right.kind == DIGITS and left.length <= 3 == right.length
        )
        several: cython.bint = index - 1 > first or (after.kind == DIGITS and after.length == 3)
        if grouped and several and classifier.edition > 1:
            return False
        # A ruled line: ----==
        if is_one_of(left, "-=") and is_one_of(right, "-=") and max(left.length, right.length) > 2:
            return False
    earlier, later = piece_at(pieces, count, index - 3), piece_at(pieces, count, index + 2)
    joins: cython.bint = _rule_joins(classifier, pieces, count, first, index)
    # Letters are all alike to the situation; each mark is its own.
    situation: uint64_t = mix(
        left.kind == DIGITS if is_word(left) else outline(left),
        right.kind == DIGITS if is_word(right) else right.shape,
    )
    so_far: uint64_t = mix(min(index - first, 3), index + 1 == count)
    pair: uint64_t = mix(outline(left), outline(right))
    wide: uint64_t = mix(mix(pair, outline(before)), outline(after))
    joined_class: uint64_t = classifier.word_class(mix(left.key, right.key))
    features = cython.declare(
        uint64_t[20],
        [
            mix(mix(situation, right.gap != NO_GAP), STARTS_TOKEN),
            mix(so_far, joins),
            mix(mix(joined_class, classifier.word_class(left.key) != 0), so_far),
            mix(pair, so_far),
            mix(
                mix(mix(left.gap != NO_GAP, before.kind), mix(after.gap != NO_GAP, after.kind)),
                so_far,
            ),
            mix(mix(pair, outline(before)), so_far),
            mix(mix(pair, outline(after)), so_far),
            mix(wide, outline(later)),
            mix(mix(wide, outline(earlier)), so_far),
            mix(left.key, so_far),
            mix(right.key, so_far),
            mix(left.key, right.key),
            mix(mix(left.key, left.kind), mix(right.key, after.gap != NO_GAP)),
            mix(mix(after.key, after.gap != NO_GAP), right.key),
            mix(mix(before.key, left.key), so_far),
            mix(mix(left.key, right.key), after.key),
            mix(mix(classifier.word_class(left.key), classifier.word_class(right.key)), so_far),
            mix(mix(classifier.word_class(after.key), after.gap != NO_GAP), so_far),
            mix(mix(before.key, left.key), right.key),
            0,
        ],
    )
    # Corpora differ most on hyphens between words, so there the rule gives way easily.
    hyphen: cython.bint = right.key == ord("-") and is_letters(left) and is_letters(after)
    rule: cython.float = 3 if not joins else -1 if hyphen else -3
    if right.key == ord(".") and not classifier.training and index + 1 < count:
        shortened: cython.bint = classifier.word_has(left, ABBREVIATION) or may_be_shortened(
            classifier, left, after
        )
        # A corpus that always splits off the stop can still outweigh this.
        rule = -7 if shortened and (after.gap or is_one_of(after, ",;:")) else rule
    if classifier.edition == 1 or not (is_one_of(left, "'") or is_one_of(right, "'")):
        return classifier.decide(STARTS_TOKEN, right.start, rule, features, 18)
    last_two: cython.int = step_back(text, before.start, step_back(text, before.start, before.end))
    features[19] = fingerprint(text, last_two, before.end)
    rule = _apostrophe_rule(classifier, text, pieces, count, index) or rule
    return classifier.decide(STARTS_TOKEN, right.start, rule, features, 20)


def join_pieces(
    classifier: BoundaryClassifier,
    spaced: cython.int,
    text: cython.p_const_uchar,
    pieces: PieceView,
    count: cython.int,
    tokens: cython.pointer[Piece],
) -> cython.int:
    """Write the sentence's tokens and return their count. `spaced` says what may hold a space."""
    made: cython.int = 0
    index: cython.int
    first: cython.int = 0
    note: cython.int = (
        count if classifier.training else footnote_start(classifier, text, pieces, 0, count)
    )
    while first < count:
        end: cython.int = _fixed_end(pieces, count, first)
        fixed: cython.bint = end != 0
        if not fixed:
            end = first + 1
            while end < count:
                left, right = pieces + end - 1, pieces + end
                if right.gap and not (
                    spaced
                    and right.gap == ONE_SPACE
                    and (
                        (spaced & SPACED_WORDS and is_letters(left) and is_letters(right))
                        or (spaced & SPACED_NUMBERS and left.kind == DIGITS == right.kind)
                    )
                ):
                    break
                # A footnote's mark and the stop before it stand apart.
                if note < count and (end == note or (end == note - 1 and is_word(pieces + note))):
                    break
                if _starts_token(classifier, text, pieces, count, first, end):
                    break
                end += 1
        token = tokens + made
        token[0] = pieces[first]
        token.fixed = fixed
        if end > first + 1:
            token.compound = True
            token.end, token.end_character = pieces[end - 1].end, pieces[end - 1].end_character
            token.key = fingerprint(text, token.start, token.end)
            for index in range(first, end):
                if is_unspaced(pieces + index):
                    token.kind, token.unspaced = CASELESS, True
                token.broken |= pieces[index].broken
        made += 1
        first = end
    return made

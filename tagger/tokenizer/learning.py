"""Learning a corpus's conventions: write it out as text, and split that with the answers known."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, Multiword, Spans
from tagger.tokenizer.boundary_classifier import BoundaryTrainer, class_table
from tagger.tokenizer.conventions import (
    MAX_MARKS,
    UNSPACED_SCRIPTS,
    Conventions,
    Rule,
    SegmenterWeights,
    align,
    is_usable,
    script_of,
)
from tagger.tokenizer.detokenize import guess_spacing, unspaced_edges, vary_final_stops, write_out
from tagger.tokenizer.edits import infixed_forms, learn_edits, written_parts
from tagger.tokenizer.multiwords import Multiwords
from tagger.tokenizer.pieces import is_symbol, keys_of
from tagger.tokenizer.segmenter import SegmenterTrainer
from tagger.tokenizer.splitting import Tokenizer
from tagger.tokenizer.traits import TraitLearner, with_number_suffixes

# More text than this would only overfill the tables.
MAX_TOKENS = 1_000_000
MAX_RULES_KEPT = 2_000
# A form or ending gets a rule if it is split at least this often.
MIN_SHARE = 0.15
# An ending of letters alone must come off this many different stems.
MIN_STEMS = 4
# Units come off numbers if this many different ones do.
MIN_UNITS = 8
MAX_DOUBT = 25
DOUBT_RATE = 20
# Words may hold spaces if one in this many does.
SPACED_WORD_RATE = 200
# A script has no spaces if one word in this many touches the next.
UNSPACED_RATE = 20
# A segmenter is tried if one word in this many is split off in a new way, and this many are.
NEW_SPLIT_RATE, MIN_NEW_SPLITS = 1_000, 10
TRIAL_TOKENS = 80_000
# A longer dictionary would make the model too large, so its forms with lemmas are left out.
MAX_LISTED = 2_000_000
USUAL_ZIPF = 4
# A mark is a stop if it ends this many sentences, and this share of its uses do.
MIN_FINAL_MARKS, FINAL_SHARE = 3, 0.95
MIN_UNMARKED_ENDS = 50

# A dictionary's form, its lemma or "", and its class: for a word list, its Zipf frequency.
Form = tuple[str, str, int]
# The forms, and the class of each as the segmenter numbers them.
Dictionary = tuple[Spans, Ints]


def learn_conventions(corpus: IndexedCorpus, listed: Iterable[Form] = ()) -> Conventions:
    """How a corpus splits its text. The same corpus always gives the same conventions.

    `listed` are the forms of a dictionary. They are read only if a segmenter may be of use.
    """
    corpus = _sentences(corpus, _checked_sentences(corpus))
    if not len(corpus.word_ids):
        return Conventions()
    unknown = corpus.spacing_unknown
    if corpus.joined is None or (unknown is not None and unknown.all()):
        corpus = vary_final_stops(corpus)
        corpus = replace(corpus, joined=guess_spacing(corpus))
    elif unknown is not None:
        corpus = replace(corpus, joined=np.where(unknown, guess_spacing(corpus), corpus.joined))
    scripts, unspaced = _split_scripts(corpus)
    if scripts:
        dictionary = _dictionary(listed)
        if unspaced or _segmenter_helps(corpus, scripts, dictionary):
            return _learn(corpus, scripts, dictionary)
    return _learn(corpus)


def _learn(
    corpus: IndexedCorpus, scripts: Sequence[str] = (), dictionary: Dictionary | None = None
) -> Conventions:
    """The conventions, with a segmenter for `scripts` if there are any."""
    joined, counts = corpus.joined, np.bincount(corpus.word_ids, minlength=len(corpus.words))
    assert joined is not None
    multiwords = [*corpus.multiwords, *_unmarked_multiwords(corpus, joined)]
    tokens = _readings(corpus, multiwords)
    cuts = {token: written_parts(*token) for token in set(tokens)}
    written = write_out(corpus, joined, multiwords, [cuts[token] for token in tokens])
    readings: Counter[Rule] = Counter()
    for (form, words), count in Counter(tokens).items():
        if is_usable(*(rule := (_fold(form), tuple(map(_fold, words))))):
            readings[rule] += count
    readings.update(infixed_forms(readings))
    parts = {rule: written_parts(*rule) for rule in readings}
    wholes, endings = _rules(corpus, counts, readings, parts, segmented=bool(scripts))
    spaced = [(word, counts[number]) for number, word in enumerate(corpus.words) if " " in word]
    spaced_words = sum(count for word, count in spaced if word[0].isalpha())
    classes, common_classes = _word_classes(corpus, counts)
    conventions = Conventions(
        wholes,
        endings,
        ranges=bool(corpus.multiwords),
        spaced_words=bool(spaced_words * SPACED_WORD_RATE > len(corpus.word_ids)),
        spaced_numbers=any(word.replace(" ", "").isdigit() for word, _ in spaced),
        classes=common_classes,
        edits=learn_edits(
            (each, words)
            for (_, words), each in parts.items()
            if each and (scripts or _is_marked(each))
        ),
        segmenter=SegmenterWeights([*scripts], _inner_marks(corpus)) if scripts else None,
        **_sentence_habits(corpus, counts),
        **_mark_habits(corpus, joined),
    )
    tokenizer = Tokenizer(conventions)
    tokenizer.classifier = trainer = BoundaryTrainer(conventions, written.answers)
    tokenizer.segmenter = tokenizer.respell = None
    tokenizer.tokenize(written.text)
    conventions = replace(conventions, weights=trainer.fit(), classes=classes)
    if conventions.segmenter and dictionary:
        tokenizer.rules = Multiwords(Conventions())
        runs = tokenizer.tokenize(written.text).words
        learner = SegmenterTrainer([*scripts], written.text, written.answers)
        weights, table = learner.fit(runs, written.words, *dictionary)
        segmenter = replace(conventions.segmenter, weights=weights, words=table)
        conventions = replace(conventions, segmenter=segmenter)
    # The classifier has learned the corpus's abbreviations from its own tokens.
    traits = TraitLearner(_with_units(conventions, corpus, counts, joined), abbreviations=False)
    traits.add(written.text)
    return traits.conventions()


def _readings(corpus: IndexedCorpus, multiwords: Sequence[Multiword]) -> list[Rule]:
    words = [corpus.words[number] for number in corpus.word_ids.tolist()] if multiwords else []
    return [(form, tuple(words[first:stop])) for first, stop, form in multiwords]


def _split_scripts(corpus: IndexedCorpus) -> tuple[list[str], bool]:
    """The scripts in which new words often meet with no space, and whether any never has one.

    Forms that occur once show what share of new text the rules would get wrong.
    """
    assert corpus.joined is not None
    touching = corpus.joined.copy()
    for first, stop, form in corpus.multiwords:
        touching[first : stop - 1] = "-" not in form
    touching[corpus.bounds[1:] - 1] = False
    places = np.flatnonzero(touching)
    pairs = Counter(zip(*(corpus.word_ids[places + step].tolist() for step in (0, 1)), strict=True))
    scripts: Counter[str] = Counter()
    for (left, right), count in pairs.items():
        last, first = corpus.words[left][-1:], corpus.words[right][:1]
        if count == 1 and _is_letter(last) and _is_letter(first):
            scripts[script_of(first)] += 1
    least = max(MIN_NEW_SPLITS, len(corpus.word_ids) / NEW_SPLIT_RATE)
    starts, ends = unspaced_edges(corpus)
    if UNSPACED_RATE * np.count_nonzero(touching[:-1] & ends[:-1] & starts[1:]) > len(touching):
        written = map(script_of, set("".join(corpus.words)))
        return sorted(UNSPACED_SCRIPTS.keys() & written), True
    return sorted(script for script, count in scripts.items() if count >= least), False


def _is_letter(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] in "LM"


def _is_marked(parts: list[str]) -> bool:
    return len(parts) > 1 and not _is_letter(parts[1][0])


def _dictionary(listed: Iterable[Form]) -> Dictionary:
    classes: dict[str, int] = {}
    for form, lemma, word_class in islice(listed, MAX_LISTED + 1):
        # From 1 to 4, whether it has a prefix or an ending on its lemma; above that, its frequency.
        affixes = 2 * (form[:1] != lemma[:1]) + (form[-2:] != lemma[-2:])
        classes.setdefault(form, 1 + affixes if lemma else 4 + min(word_class or USUAL_ZIPF, 11))
    if len(classes) > MAX_LISTED:
        classes = {form: number for form, number in classes.items() if number > 4}
    return Spans.of([*classes]), np.array([*classes.values()], np.int32)


def _segmenter_helps(corpus: IndexedCorpus, scripts: list[str], dictionary: Dictionary) -> bool:
    """Whether it misses clearly fewer words than the rules, in sentences that neither has seen."""
    numbers = np.flatnonzero(corpus.bounds[1:] <= TRIAL_TOKENS)
    held = numbers // 10 % 4 == 3
    if not held.any():
        return False
    rest, trial = _sentences(corpus, numbers[~held]), _sentences(corpus, numbers[held])
    assert trial.joined is not None
    text = write_out(trial, trial.joined, trial.multiwords, [None] * len(trial.multiwords)).text
    gold = Counter(trial.words[number] for number in trial.word_ids.tolist())
    without, with_segmenter = (
        (gold - Counter(Tokenizer(conventions).tokenize(text).words.strings())).total()
        for conventions in (_learn(rest), _learn(rest, scripts, dictionary))
    )
    return NEW_SPLIT_RATE * (without - with_segmenter) > gold.total()


def _inner_marks(corpus: IndexedCorpus) -> str:
    starts, ends = unspaced_edges(corpus)
    words = (corpus.words[number] for number in np.unique(corpus.word_ids[starts | ends]).tolist())
    marks = Counter(
        "0" if unicodedata.category(mark)[0] == "N" else mark
        for word in words
        if any(map(_is_letter, word))
        for mark in dict.fromkeys(word)
        if not _is_letter(mark)
    )
    return "".join(mark for mark, count in marks.most_common(MAX_MARKS) if count > 1)


def _sentence_habits(corpus: IndexedCorpus, counts: NDArray[np.intp]) -> dict[str, Any]:
    finals = np.bincount(corpus.word_ids[corpus.bounds[1:] - 1], minlength=len(counts))
    words = [corpus.words[number] for number in np.flatnonzero(finals).tolist()]
    unmarked = finals[finals > 0][[_is_letter(word[-1:]) for word in words]].sum()
    mostly = np.flatnonzero((finals >= MIN_FINAL_MARKS) & (finals > FINAL_SHARE * counts)).tolist()
    marks = [word for word in map(corpus.words.__getitem__, mostly) if len(word) == 1]
    return {
        "unmarked_ends": bool(unmarked >= MIN_UNMARKED_ENDS and 2 * unmarked > finals.sum()),
        "final_marks": "".join([mark for mark in marks if is_symbol(mark)][:MAX_MARKS]),
    }


def _mark_habits(corpus: IndexedCorpus, joined: Flags) -> dict[str, Any]:
    """What the corpus does with apostrophes and hyphens at the edges of its words."""
    kinds = np.array(
        [
            (word[:1].isalpha(), word[:1] == "'", word[-1:] == "'", word[:1] == "-", word == "'")
            for word in corpus.words
        ]
    )
    letter, opens, closes, hyphen, quote = kinds[corpus.word_ids].T
    spelled = np.array([any(map(str.isalpha, word)) for word in corpus.words])[corpus.word_ids]
    # Whether each word is written against the one before it.
    leans = np.append(False, joined[:-1])
    for first, stop, _ in corpus.multiwords:
        leans[first + 1 : stop] = True
    elided = np.append(joined[:-1] & letter[1:], False)
    # In speech an elided word may stand alone, so a few such do not make the apostrophe a letter.
    closing = (closes & spelled & ~elided).sum()
    clitics = np.bincount(corpus.tag_ids[hyphen & spelled & leans] - UNLABELLED, minlength=1)
    has_clitics = clitics.max() >= MIN_NEW_SPLITS and 2 * clitics.max() > clitics.sum()
    return {
        "opening_apostrophes": bool((opens & spelled & ~leans).sum() > quote.sum()),
        "closing_apostrophes": bool(closing > max(quote.sum(), (closes & elided).sum())),
        "clitic_class": int(clitics.argmax() % 255 + 1) if has_clitics else 0,
    }


def _with_units(
    conventions: Conventions, corpus: IndexedCorpus, counts: NDArray[np.intp], joined: Flags
) -> Conventions:
    """Note whether letters come off a number, as in 250 ml, and which do not, as in 3rd."""
    kept: Counter[str] = Counter()
    is_number = np.array([word[:1].isdigit() for word in corpus.words])
    for number in np.flatnonzero(is_number).tolist():
        suffix = corpus.words[number].lstrip("0123456789.,")
        if suffix.isalpha():
            kept[suffix.lower()] += int(counts[number])
    followers = corpus.word_ids[1:][joined[:-1] & is_number[corpus.word_ids[:-1]]]
    after_numbers = (corpus.words[number] for number in followers.tolist())
    split = Counter(word.lower() for word in after_numbers if word.isalpha())
    suffixes = [suffix for suffix, count in kept.items() if count > max(1, split[suffix])]
    units = sum(count > kept[unit] for unit, count in split.items())
    splits_units = units >= max(MIN_UNITS, 2 * len(suffixes))
    return with_number_suffixes(replace(conventions, splits_units=splits_units), suffixes)


def _checked_sentences(corpus: IndexedCorpus) -> NDArray[np.intp]:
    """The first that are mostly tagged, if any are. Others may be only as a model split them."""
    lengths = np.diff(corpus.bounds)
    tagged = np.diff(np.append(0, np.cumsum(corpus.tag_ids != UNLABELLED))[corpus.bounds])
    checked = 2 * tagged > lengths
    numbers = np.flatnonzero(checked if checked.any() else lengths)
    return numbers[: np.searchsorted(np.cumsum(lengths[numbers]), MAX_TOKENS) + 1]


def _sentences(corpus: IndexedCorpus, numbers: NDArray[np.intp]) -> IndexedCorpus:
    lengths = np.diff(corpus.bounds)
    kept = np.repeat(np.isin(np.arange(len(lengths)), numbers), lengths)
    moved = (np.cumsum(kept) - 1).tolist() if corpus.multiwords else []
    return IndexedCorpus(
        corpus.words,
        corpus.tags,
        corpus.word_ids[kept],
        corpus.tag_ids[kept],
        np.append(0, np.cumsum(lengths[numbers])),
        None if corpus.joined is None else corpus.joined[kept],
        [
            Multiword(moved[first], moved[stop - 1] + 1, form)
            for first, stop, form in corpus.multiwords
            if kept[first]
        ],
        spacing_unknown=None if corpus.spacing_unknown is None else corpus.spacing_unknown[kept],
    )


def _unmarked_multiwords(corpus: IndexedCorpus, joined: Flags) -> list[Multiword]:
    """Pairs like do + n't, which meet between two letters and have no range."""
    starts_with_letter = np.array([word[:1].isalpha() for word in corpus.words])
    ends_with_letter = np.array([word[-1:].isalpha() for word in corpus.words])
    ids = corpus.word_ids
    free = np.ones(len(ids) + 1, np.bool_)
    for first, stop, _ in corpus.multiwords:
        free[first:stop] = False
    meet = joined[:-1] & free[:-2] & free[1:-1]
    meet[corpus.bounds[(corpus.bounds > 0) & (corpus.bounds < len(ids))] - 1] = False
    places = np.flatnonzero(meet)
    places = places[ends_with_letter[ids[places]] & starts_with_letter[ids[places + 1]]]
    places = places[~unspaced_edges(corpus)[1][places]]
    # A longer run is for the segmenter.
    apart = np.diff(places, prepend=-2, append=len(ids) + 2) > 1
    return [
        Multiword(at, at + 2, corpus.words[ids[at]] + corpus.words[ids[at + 1]])
        for at in places[apart[:-1] & apart[1:]].tolist()
    ]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower().replace("’", "'"))


def _rules(
    corpus: IndexedCorpus,
    counts: NDArray[np.intp],
    readings: Counter[Rule],
    parts: dict[Rule, list[str] | None],
    segmented: bool,
) -> tuple[tuple[Rule, ...], tuple[Rule, ...]]:
    """Rules for endings that come off many stems, and for the whole forms that those miss.

    If the text will be `segmented`, an ending needs a mark, like -se.
    """
    if not readings:
        return (), ()
    unsplit: Counter[str] = Counter()
    for word, count in zip(corpus.words, counts.tolist(), strict=True):
        unsplit[_fold(word)] += count
    for (_, words), count in readings.items():
        for word in words:
            unsplit[word] -= count
    unsplit = +unsplit

    stems: Counter[Rule] = Counter()
    for form, words in readings:
        if len(words) > 1 and form.startswith(words[0]) and align(form, words):
            stems[form[len(words[0]) :], words[1:]] += 1
        elif (each := parts[form, words]) and _is_marked(each):
            # Edits will respell these.
            stems["".join(each[1:]), tuple(each[1:])] += 1
    vocabulary = "\n".join(unsplit) + "\n"
    endings: dict[str, tuple[str, ...]] = {}
    lookalikes: Counter[str] = Counter()
    for (ending, words), count in stems.most_common(MAX_RULES_KEPT):
        lookalikes[ending] = vocabulary.count(ending + "\n")
        enough = not all(map(_is_letter, ending)) or (count >= MIN_STEMS and not segmented)
        if enough and count >= MIN_SHARE * (count + lookalikes[ending]):
            endings.setdefault(ending, words)

    wholes: dict[str, tuple[str, ...]] = {}
    settled = set()
    for (form, words), count in readings.most_common():
        # A rare split of a common ending, such as cat + s, is likely to be someone's typo.
        doubt = min(MAX_DOUBT, lookalikes[form.removeprefix(words[0])] / DOUBT_RATE)
        if form not in settled and count >= MIN_SHARE * (count + unsplit[form] + doubt):
            settled.add(form)
            if _by_ending(form, endings) != words and len(wholes) < MAX_RULES_KEPT:
                wholes[form] = words
    return tuple(wholes.items()), tuple(endings.items())


def _by_ending(form: str, endings: dict[str, tuple[str, ...]]) -> tuple[str, ...] | None:
    for size in range(1, len(form)):
        if form[size:] in endings:
            return (form[:size], *endings[form[size:]])
    return None


def _word_classes(corpus: IndexedCorpus, counts: NDArray[np.intp]) -> tuple[bytes, bytes]:
    """Tables of each word's commonest tag: of all words, and of those seen more than once.

    Training uses the second, so that it meets unknown words about as often as new text will.
    """
    keys, folded = np.unique(keys_of(corpus.words), return_inverse=True)
    width = len(corpus.tags) + 1
    pairs, pair_counts = np.unique(
        folded[corpus.word_ids] * width + (corpus.tag_ids - UNLABELLED), return_counts=True
    )
    words, tags = pairs // width, (pairs % width).astype(np.int32)
    dotted = np.zeros(len(keys), np.bool_)
    dotted[folded] = [word.endswith(".") for word in corpus.words]
    # The table keeps what comes last: an abbreviation, a real tag, the commoner tag or word.
    order = np.lexsort((pair_counts, tags > 0, dotted[words]))
    words, tags = words[order], tags[order]
    common = np.bincount(folded, counts)[words] > 1
    return class_table(keys[words], tags), class_table(keys[words[common]], tags[common])

"""Learning a corpus's conventions: write it out as text, and split that with the answers known."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Flags
from tagger.corpus.batch import Multiword, Spans
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.tokenizer.boundary_classifier import BoundaryTrainer, class_table
from tagger.tokenizer.conventions import Conventions, Rule, align, is_usable
from tagger.tokenizer.detokenize import guess_spacing, vary_final_stops, write_out
from tagger.tokenizer.multiwords import Multiwords
from tagger.tokenizer.pieces import fingerprints
from tagger.tokenizer.splitting import Splitting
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


def learn_conventions(corpus: IndexedCorpus) -> Conventions:
    """How a corpus splits its text. The same corpus always gives the same conventions."""
    corpus = _opening(corpus)
    if not len(corpus.word_ids):
        return Conventions()
    if corpus.joined is None:
        corpus = vary_final_stops(corpus)
    counts = np.bincount(corpus.word_ids, minlength=len(corpus.words))
    joined = guess_spacing(corpus, counts) if corpus.joined is None else corpus.joined
    multiwords = [*corpus.multiwords, *_unmarked_multiwords(corpus, joined)]
    wholes, endings = _rules(corpus, counts, multiwords)
    spaced = [(word, counts[number]) for number, word in enumerate(corpus.words) if " " in word]
    spaced_words = sum(count for word, count in spaced if word[0].isalpha())
    conventions = Conventions(
        wholes,
        endings,
        ranges=bool(corpus.multiwords),
        spaced_words=bool(spaced_words * SPACED_WORD_RATE > len(corpus.word_ids)),
        spaced_numbers=any(word.replace(" ", "").isdigit() for word, _ in spaced),
    )

    written = write_out(corpus, joined, multiwords)
    classes, common_classes = _word_classes(corpus, counts)
    trainer = BoundaryTrainer(written.answers, common_classes, 2 * len(corpus.word_ids) + 1000)
    Splitting(written.text, 0, conventions, Multiwords(conventions), trainer).run()
    conventions = replace(conventions, weights=trainer.fit(), classes=classes)
    # The classifier has learned the corpus's abbreviations from its own tokens.
    learner = TraitLearner(_with_units(conventions, corpus, counts, joined), abbreviations=False)
    learner.add(written.text)
    return learner.conventions()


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
    splits_units = sum(count > kept[unit] for unit, count in split.items()) >= max(
        MIN_UNITS, 2 * len(suffixes)
    )
    return with_number_suffixes(replace(conventions, splits_units=splits_units), suffixes)


def _opening(corpus: IndexedCorpus) -> IndexedCorpus:
    """The first `MAX_TOKENS` words."""
    if len(corpus.word_ids) <= MAX_TOKENS:
        return corpus
    return replace(
        corpus,
        word_ids=corpus.word_ids[:MAX_TOKENS],
        tag_ids=corpus.tag_ids[:MAX_TOKENS],
        bounds=np.append(corpus.bounds[corpus.bounds < MAX_TOKENS], MAX_TOKENS),
        joined=None if corpus.joined is None else corpus.joined[:MAX_TOKENS],
        multiwords=[token for token in corpus.multiwords if token.stop <= MAX_TOKENS],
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
    # A longer run is a script written without spaces, which no rule would help.
    apart = np.diff(places, prepend=-2, append=len(ids) + 2) > 1
    return [
        Multiword(at, at + 2, corpus.words[ids[at]] + corpus.words[ids[at + 1]])
        for at in places[apart[:-1] & apart[1:]].tolist()
    ]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower().replace("’", "'"))


def _rules(
    corpus: IndexedCorpus, counts: NDArray[np.intp], multiwords: list[Multiword]
) -> tuple[tuple[Rule, ...], tuple[Rule, ...]]:
    """Rules for endings that come off many stems, and for the whole forms that those miss."""
    if not multiwords:
        return (), ()
    ids = corpus.word_ids.tolist()
    readings: Counter[Rule] = Counter()
    seen = Counter((form, tuple(ids[first:stop])) for first, stop, form in multiwords)
    alone = counts.copy()
    for (form, numbers), count in seen.items():
        words = tuple(_fold(corpus.words[number]) for number in numbers)
        if is_usable(_fold(form), words):
            readings[_fold(form), words] += count
        for number in numbers:
            alone[number] -= count
    unsplit: Counter[str] = Counter()
    for word, count in zip(corpus.words, alone.tolist(), strict=True):
        if count > 0:
            unsplit[word.lower() if word.isascii() else _fold(word)] += count

    stems: defaultdict[Rule, int] = defaultdict(int)
    for form, words in readings:
        if len(words) > 1 and form.startswith(words[0]) and align(form, words):
            stems[form[len(words[0]) :], words[1:]] += 1
    vocabulary = "\n".join(unsplit) + "\n"
    endings: dict[str, tuple[str, ...]] = {}
    lookalikes: Counter[str] = Counter()
    for (ending, words), count in Counter(stems).most_common(MAX_RULES_KEPT):
        lookalikes[ending] = vocabulary.count(ending + "\n")
        enough = count >= MIN_STEMS or not ending.isalpha()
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
    forms = Spans.of(corpus.words)
    keys, folded = np.unique(
        fingerprints(forms.data, forms.starts, forms.ends), return_inverse=True
    )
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

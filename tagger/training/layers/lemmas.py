"""Learn the edit rules of a corpus, and a classifier among them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, IndexedLayer, Spans
from tagger.corpus.splice import take
from tagger.model.layers.forms import families_of, with_tags
from tagger.model.layers.lemmatiser import Lemmatiser
from tagger.model.layers.parameters import NONE, RULE_CASES, Entries, Keys, LemmatiserWeights
from tagger.model.words.canonical import canonical
from tagger.model.words.dictionary import Dictionary
from tagger.training.layers.edit_rules import EditRule
from tagger.training.layers.regression import Regression, blank_weights, learn_lemmas
from tagger.training.layers.tallies import CorpusForms, entries_of, ranks, tally

PASSES, RATE = 6, 0.08
CELLS_PER_WORD, MIN_CELLS, MAX_CELLS = 128, 1 << 16, 1 << 19
# The guesses are learned from the words seen at most this often, since new words resemble them.
RARE_COUNT = 10
MAX_EDIT_EXAMPLES, MAX_CASE_EXAMPLES = 60_000, 8_000
# A guess tries so many of the rules that cut the same letters, if they have this share of them.
RULES_PER_CUT, MIN_SHARE = 8, 0.002
MAX_CUT = 16
# A tag's endings are open-ended if this share of its words has an ending that no other has.
OPEN_SHARE = 0.01
# So many last letters are tried in place of a word's own, to find its neighbours in the dictionary.
FINAL_LETTERS = 8
# These shares of the examples are shown with a neighbour's tag, with no analysis, and as unlisted.
MISTAGGED_SHARE, UNANALYSED_SHARE, UNLISTED_SHARE = 0.15, 0.5, 0.4
# A gold lemma outweighs this many that a model gave.
GOLD_WEIGHT = 1000
# A listed word is taken for a misspelling of another only if it was one so often.
COMMON_TYPO = 5
# A companion follows the corpus's conventions for a tag if they agree on this share of its words.
MIN_AGREEMENT = 0.8

UNCHANGED = EditRule("lower", "", "")


def with_companion_lemmas(corpus: IndexedCorpus, companion: IndexedCorpus) -> IndexedCorpus:
    """Add a sentence of the companion's lemmas for new words, under the tags where they agree."""
    if "lemma" not in corpus.layers or "lemma" not in companion.layers:
        return corpus
    own, offered = _usual_lemmas(corpus), _usual_lemmas(companion)
    if not own:
        return corpus
    shared, differing = np.zeros((2, len(corpus.tags)))
    for (word, tag), (lemma, _) in offered.items():
        # That both leave a word as it is says little of their conventions.
        if (word, tag) in own and not word == lemma == own[word, tag][0]:
            shared[tag] += 1
            differing[tag] += lemma != own[word, tag][0]
    trusted = differing <= (1 - MIN_AGREEMENT) * shared
    new = [found for key, found in offered.items() if key not in own and trusted[key[1]]]
    if not new:
        return corpus
    tokens, (values, ids) = [token for _, token in new], corpus.layers["lemma"]
    blank = np.full(len(new), UNLABELLED, np.int32)
    layers = {
        name: IndexedLayer(v, np.append(at, blank)) for name, (v, at) in corpus.layers.items()
    }
    layers["lemma"] = IndexedLayer(
        [*values, *(lemma for lemma, _ in new)],
        np.append(ids, len(values) + np.arange(len(new), dtype=np.int32)),
    )
    return replace(
        corpus,
        word_ids=np.append(corpus.word_ids, companion.word_ids[tokens]),
        tag_ids=np.append(corpus.tag_ids, companion.tag_ids[tokens]),
        bounds=np.append(corpus.bounds, len(ids) + len(new)),
        layers=layers,
    )


def _usual_lemmas(corpus: IndexedCorpus) -> dict[tuple[str, int], tuple[str, int]]:
    """From a word in lower case and a tag, to its commonest lemma and a token that has that."""
    lemmas, ids = corpus.layers["lemma"]
    tokens = np.flatnonzero((ids != UNLABELLED) & (corpus.tag_ids != UNLABELLED) & ~_typos(corpus))
    uses = tally(corpus.word_ids[tokens], corpus.tag_ids[tokens], ids[tokens])
    return {
        (corpus.words[corpus.word_ids[i]].lower(), int(corpus.tag_ids[i])): (lemmas[ids[i]], i)
        for i in tokens[uses.places[np.argsort(uses.totals, kind="stable")]].tolist()
    }


def _typos(corpus: IndexedCorpus) -> Flags:
    values, ids = corpus.layers.get("feats", ([], np.full_like(corpus.word_ids, UNLABELLED)))
    return np.array(["Typo=Yes" in value for value in [*values, ""]])[ids]


def lemma_weights(
    corpus: IndexedCorpus, forms: CorpusForms, gold: Flags, dictionary: Dictionary | None
) -> tuple[Doubles, Flags]:
    """How much each token's lemma counts, and which teach rules: the gold but for its typos.

    A typo keeps its lemma, as `teh` has `the`, unless it is also a word in its own right. That is
    the first half of a word that was typed as two, or a listed word that was seldom misused.
    """
    (lemmas, ids), typos = corpus.layers["lemma"], _typos(corpus)
    labelled = (ids != UNLABELLED) & (corpus.tag_ids != UNLABELLED) & forms.remembered[forms.ids]
    usable = labelled.copy()
    # The second half has no lemma, and the first has that of the whole.
    for i in np.flatnonzero(labelled[:-1] & (ids[1:] == UNLABELLED) & gold[1:]).tolist():
        first, second = (corpus.words[word].lower() for word in corpus.word_ids[i : i + 2])
        usable[i] = not (typos[i] or lemmas[ids[i]].lower().startswith(first + second[:1]))
    if dictionary is not None:
        words = forms.caseless[forms.ids]
        for i in np.flatnonzero(typos & (np.bincount(words, typos)[words] < COMMON_TYPO)).tolist():
            usable[i] &= corpus.words[corpus.word_ids[i]] not in dictionary
    usable &= gold | ~typos
    weights = np.where(gold, GOLD_WEIGHT, 1.0) * (usable if usable.any() else labelled)
    return weights, gold & ~typos


class LemmaTrainer:
    """To the lemmatiser a word is a family, a casing and a tag, so `PhD` and `PHD` are one."""

    def __init__(
        self, forms: CorpusForms, lemmas: IndexedLayer, weights: Doubles, teaching: Flags
    ) -> None:
        """`weights[i]` is how much token i counts, which is 0 where it has no lemma.

        Guesses are learned only from the words of tokens that are `teaching`.
        """
        self.forms, self.tokens = forms, np.flatnonzero(weights)
        self.weights, self.dotless_i = weights[self.tokens], forms.compiled.dotless_i
        self.families, self.casings = forms.families, forms.casings
        spelled = Spans.of(lemmas.values)
        self.lemma_families, self.lemma_casings = families_of(spelled, self.dotless_i)
        self.numbers = {UNCHANGED: 0}
        uses = tally(forms.ids[self.tokens], lemmas.ids[self.tokens], weights=self.weights)
        samples = self.tokens[uses.places]
        form_ids, lemma_ids = forms.ids[samples], lemmas.ids[samples]
        pairs = zip(take(forms.words, form_ids).strings(), lemma_ids.tolist(), strict=True)
        rules = self._number(_rule(word, lemmas.values[at], self.dotless_i) for word, at in pairs)
        self.token_rules = rules[uses.ids]

        self.word_of = tally(forms.caseless, self.casings).ids
        # For each word: a token, the form, the rule, the lemma and the weight of its commonest use.
        usual = ranks(self.word_of[form_ids], uses.totals) == 0
        self.samples, self.words, self.rules = samples[usual], form_ids[usual], rules[usual]
        self.lemma_ids, self.totals = lemma_ids[usual], uses.totals[usual]
        # Of the words that differ only in case, the guesses count one.
        self.teaching = (np.bincount(uses.ids, teaching[self.tokens]) > 0)[usual]
        self.teaching |= not self.teaching.any()
        self.counted = self.teaching & (
            ranks(forms.caseless[self.words], self.totals * self.teaching) == 0
        )

    def train(self, dictionary: Dictionary | None, analyses: Ints) -> LemmatiserWeights:
        """`analyses` has that of each token, or NONE."""
        forms, size = self.forms, len(self.words)
        cuts, reaches = self._cuts(forms.tag_count)
        stem_keys, stem_readings = self._stems()
        known = np.full((size, 4), NONE, np.int32)
        known[:, 0], known[:, 1] = forms.tags[self.words], self.casings[self.words]
        known[:, 3] = self.rules
        readings = np.concatenate((known, stem_readings))
        distinct = tally(*readings.T)
        stored = LemmatiserWeights(
            *_rule_table(self.numbers),
            readings[distinct.places],
            entries_of(self.families[self.words], distinct.ids[:size], self.totals),
            entries_of(stem_keys, distinct.ids[size:]),
            cuts,
            reaches,
            blank_weights(CELLS_PER_WORD * int(self.teaching.sum()), MIN_CELLS, MAX_CELLS),
            final_letters=None if dictionary is None else self._final_letters(),
        )
        counts = forms.counts[self.words]
        rare = self.teaching & (counts <= max(RARE_COUNT, np.median(counts[self.teaching])))
        random = np.random.default_rng(0)
        edits = random.permutation(np.flatnonzero(rare & self.counted))[:MAX_EDIT_EXAMPLES]
        cases = random.permutation(np.flatnonzero(rare))[:MAX_CASE_EXAMPLES]
        model = Lemmatiser(stored, dictionary)
        regression = Regression(stored.weights, RATE)
        for _ in range(PASSES):
            examples = self._examples(random.permutation(edits), cases, analyses, random)
            learn_lemmas(model, forms.compiled, regression, random.permutation(examples))
        weights, unit = regression.quantized()
        return self._with_exceptions(stored._replace(weights=weights, unit=unit), analyses)

    def _examples(
        self, edits: Longs, cases: Longs, analyses: Ints, random: np.random.Generator
    ) -> Ints:
        """A `LemmaExample` for each of these words, some disguised as they might be in new text.

        A wrong tag is that of another word with the same last letters and capitals.
        """
        forms = self.words[edits]
        alike = edits[np.lexsort((self.casings[forms], self.forms.compiled.endings(2)[forms]))]
        lenders = np.where(random.random(len(alike)) < MISTAGGED_SHARE, np.roll(alike, 1), alike)
        words, lenders = np.append(alike, cases), np.append(lenders, cases)
        unanalysed, unlisted = random.random((2, len(words)))
        columns = (
            self.words[words],
            self.rules[words],
            np.arange(len(words)) >= len(edits),
            self.forms.tags[self.words[lenders]],
            np.where(unanalysed < UNANALYSED_SHARE, NONE, analyses[self.samples[lenders]]),
            unlisted < UNLISTED_SHARE,
        )
        return np.column_stack(columns).astype(np.int32)

    def _final_letters(self) -> Ints:
        changed = self.families[self.words] != self.lemma_families[self.lemma_ids]
        inflected = self.words[changed & self.counted]
        finals = Counter("".join(word[-1:] for word in take(self.forms.words, inflected).strings()))
        return np.array([ord(letter) for letter, _ in finals.most_common(FINAL_LETTERS)], np.int32)

    def _with_exceptions(self, stored: LemmatiserWeights, analyses: Ints) -> LemmatiserWeights:
        """Add the readings of words whose lemma depends on their token's analysis."""
        usual = np.zeros(len(self.word_of), np.int32)
        usual[self.word_of[self.words]] = self.rules
        words, analyses = self.word_of[self.forms.ids[self.tokens]], analyses[self.tokens]
        unusual = self.token_rules != usual[words]
        at = np.flatnonzero((np.bincount(words, unusual) > 0)[words] & (analyses != NONE))
        cases = tally(words[at], analyses[at]).ids
        # The usual rule sorts first, so it wins a tie.
        uses = tally(cases, unusual[at], self.token_rules[at], weights=self.weights[at])
        best = at[uses.places[ranks(cases[uses.places], uses.totals) == 0]]
        best = best[unusual[best]]
        forms = self.forms.ids[self.tokens[best]]
        columns = (
            self.forms.tags[forms],
            self.casings[forms],
            analyses[best],
            self.token_rules[best],
        )
        numbers = len(stored.readings) + np.arange(len(best))
        return stored._replace(
            readings=np.concatenate((stored.readings, np.column_stack(columns))),
            words=entries_of(
                np.concatenate((stored.words.keys(), self.families[forms])),
                np.concatenate((stored.words.values(), numbers)),
                np.concatenate((stored.words.counts, np.ones(len(best)))),
            ),
        )

    def _number(self, rules: Iterable[EditRule]) -> Ints:
        numbers = self.numbers
        return np.array([numbers.setdefault(rule, len(numbers)) for rule in rules], np.int32)

    def _stems(self) -> tuple[Keys, Ints]:
        """Each lemma, and each start of one that a word goes on from, with its reading."""
        words, lemmas = self.words[self.counted], self.lemma_ids[self.counted]
        rules, listed = self.rules[self.counted], list(self.numbers)
        additions = self._number(
            EditRule("lower", "", add if cut and not (cut_start or add_start) else "")
            for _, cut, add, cut_start, add_start in listed
        )[rules]
        partial = np.flatnonzero(additions)
        spelled = zip(take(self.forms.words, words[partial]).strings(), rules[partial], strict=True)
        stems = Spans.of([word[: -len(listed[rule].cut)] for word, rule in spelled])
        readings = np.zeros((len(words) + len(partial), 4), np.int32)
        readings[:, 0], readings[:, 2] = self.forms.tags[np.append(words, words[partial])], NONE
        readings[: len(words), 1] = self.lemma_casings[lemmas]
        readings[len(words) :, 3] = additions[partial]
        return np.append(
            self.lemma_families[lemmas], families_of(stems, self.dotless_i)[0]
        ), readings

    def _cuts(self, tag_count: int) -> tuple[Entries, Ints]:
        """The rules that a guess tries, and how far into a word it looks for them."""
        edits = self._number([EditRule("lower", *rule[1:]) for rule in self.numbers])
        tags, edits = self.forms.tags[self.words[self.counted]], edits[self.rules[self.counted]]
        pairs, listed = tally(tags, edits), list(self.numbers)
        tags, edits, counts = tags[pairs.places], edits[pairs.places], pairs.totals
        rules = [listed[edit] for edit in edits.tolist()]
        keys = self._keys([f"{rule.cut_start}\0{rule.cut[::-1]}" for rule in rules], tags)
        cuts = np.unique(keys, return_inverse=True)[1]
        uses = np.bincount(cuts, counts)[cuts]
        novel, total = np.bincount(tags, uses == 1, tag_count), np.bincount(tags, counts, tag_count)
        open_ended = novel > OPEN_SHARE * total
        prefixed = np.array([bool(rule.cut_start or rule.add_start) for rule in rules])
        kept = (counts > 1) | (open_ended[tags] & ~prefixed)
        kept &= (ranks(cuts, counts) < RULES_PER_CUT) & (counts >= MIN_SHARE * uses)

        reaches = np.zeros((tag_count, 3), np.int32)
        sizes = np.array([(len(rule.cut_start), len(rule.cut)) for rule in rules], np.int32)
        np.maximum.at(reaches[:, :2], tags[kept], sizes[kept].clip(max=MAX_CUT))
        reaches[:, 2] = open_ended
        # A start that is ever cut is a key by itself, so that the others need no search.
        marked = np.flatnonzero(kept & prefixed)
        starts = self._keys([rules[at].cut_start for at in marked], tags[marked])
        values = np.append(edits[kept], np.zeros_like(marked))
        counts = np.append(counts[kept], counts[marked])
        return entries_of(np.append(keys[kept], starts), values, counts), reaches

    def _keys(self, strings: list[str], tags: Ints) -> Keys:
        return with_tags(families_of(Spans.of(strings), self.dotless_i)[0], tags)


def _rule(word: str, lemma: str, dotless_i: bool) -> EditRule:
    if word == lemma and word.isascii() and word.islower():
        return UNCHANGED
    if not lemma.isascii() and word != lemma and canonical(lemma) == word:
        return EditRule("verbatim", "", "")
    return EditRule.between(word, lemma, dotless_i)


def _rule_table(rules: Iterable[EditRule]) -> tuple[Ints, Ints]:
    """The `rules` and `letters` of `LemmatiserWeights`."""
    rows, added, at = [], [], 0
    for case, cut, add, cut_start, add_start in rules:
        places = at, at + len(add_start), at + len(add_start) + len(add)
        rows.append((RULE_CASES.index(case), len(cut_start), len(cut), *places))
        added += [add_start, add]
        at = places[-1]
    return np.array(rows, np.int32), np.fromiter(map(ord, "".join(added)), np.int32)

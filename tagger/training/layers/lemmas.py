"""Learn the edit rules of a corpus, and a classifier among them."""

from collections.abc import Iterable, Sequence

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.indexed import IndexedLayer
from tagger.corpus.splice import take
from tagger.model.layers.edit_rules import EditRule
from tagger.model.layers.forms import Forms, families_of, with_tags
from tagger.model.layers.lemmatiser import Lemmatiser
from tagger.model.layers.parameters import NONE, RULE_CASES, Entries, Keys, LemmatiserWeights
from tagger.model.words.canonical import canonical
from tagger.training.layers.examples import LemmaExamples
from tagger.training.layers.regression import blank_weights, fit
from tagger.training.layers.tallies import entries_of, ranks, tally

PASSES, RATE = 3, 0.2
CELLS_PER_WORD, MIN_CELLS, MAX_CELLS = 8, 1 << 16, 1 << 18
# The guesses are learned from the words seen at most this often, since new words resemble them.
RARE_COUNT = 4
MAX_EDIT_EXAMPLES, MAX_CASE_EXAMPLES = 60_000, 8_000
# A guess tries so many of the rules that cut the same letters, if they have this share of them.
RULES_PER_CUT, MIN_SHARE = 8, 0.002
MAX_CUT = 16
# A tag's endings are open-ended if this share of its words has an ending that no other has.
OPEN_SHARE = 0.01

UNCHANGED = EditRule("lower", "", "")


class LemmaTrainer:
    """It takes two steps, since the analyses are learned between them.

    To the lemmatiser a word is a family, a casing and a tag, so `PhD` and `PHD` are one.
    """

    def __init__(
        self, forms: Forms, spellings: Sequence[str], lemmas: IndexedLayer, weights: Doubles
    ) -> None:
        """`weights[i]` is how much token i counts, which is 0 where it has no lemma."""
        self.forms, self.tokens = forms, np.flatnonzero(weights)
        self.weights = weights[self.tokens]
        self.families, self.casings = families_of(forms.words)
        self.lemma_families, self.lemma_casings = families_of(Spans.of(lemmas.values))
        self.numbers = {UNCHANGED: 0}
        uses = tally(forms.ids[self.tokens], lemmas.ids[self.tokens], weights=self.weights)
        samples = self.tokens[uses.places]
        form_ids, lemma_ids = forms.ids[samples], lemmas.ids[samples]
        pairs = zip(forms.word_ids[form_ids].tolist(), lemma_ids.tolist(), strict=True)
        rules = self._number(_rule(spellings[word], lemmas.values[lemma]) for word, lemma in pairs)
        self.token_rules = rules[uses.ids]

        caseless = tally(np.unique(self.families, return_inverse=True)[1], forms.tags).ids
        self.word_of = tally(caseless, self.casings).ids
        # For each word: a form of it, and the rule, lemma and weight of its commonest use.
        usual = ranks(self.word_of[form_ids], uses.totals) == 0
        self.words, self.rules = form_ids[usual], rules[usual]
        self.lemma_ids, self.totals = lemma_ids[usual], uses.totals[usual]
        # Of the words that differ only in case, the guesses count one.
        self.counted = ranks(caseless[self.words], self.totals) == 0

    def train(self, tag_count: int) -> LemmatiserWeights:
        forms, size = self.forms, len(self.words)
        cuts, reaches = self._cuts(tag_count)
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
            blank_weights(CELLS_PER_WORD * size, MIN_CELLS, MAX_CELLS),
        )
        answers = np.zeros(forms.size, np.int32)
        answers[self.words] = self.rules
        counts = np.bincount(forms.ids)[self.words]
        rare = counts <= max(RARE_COUNT, np.median(counts))
        shuffled = np.random.default_rng(0).permutation
        edits = shuffled(self.words[rare & self.counted])[:MAX_EDIT_EXAMPLES]
        cases = shuffled(self.words[rare])[:MAX_CASE_EXAMPLES]
        numbers = np.concatenate((2 * edits, 2 * cases + 1), dtype=np.int64)
        examples = LemmaExamples(Lemmatiser(stored), forms, answers)
        return stored._replace(weights=fit(examples, numbers, PASSES, RATE))

    def with_exceptions(self, stored: LemmatiserWeights, analyses: Ints) -> LemmatiserWeights:
        """Add the readings of words whose lemma depends on their token's analysis."""
        usual = np.zeros(self.forms.size, np.int32)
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
        return np.append(self.lemma_families[lemmas], families_of(stems)[0]), readings

    def _cuts(self, tag_count: int) -> tuple[Entries, Ints]:
        """The rules that a guess tries, and how far into a word it looks for them."""
        edits = self._number([EditRule("lower", *rule[1:]) for rule in self.numbers])
        tags, edits = self.forms.tags[self.words[self.counted]], edits[self.rules[self.counted]]
        pairs, listed = tally(tags, edits), list(self.numbers)
        tags, edits, counts = tags[pairs.places], edits[pairs.places], pairs.totals
        rules = [listed[edit] for edit in edits.tolist()]
        keys = _keys([f"{rule.cut_start}\0{rule.cut[::-1]}" for rule in rules], tags)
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
        starts = _keys([rules[at].cut_start for at in marked], tags[marked])
        values = np.append(edits[kept], np.zeros_like(marked))
        counts = np.append(counts[kept], counts[marked])
        return entries_of(np.append(keys[kept], starts), values, counts), reaches


def _keys(strings: list[str], tags: Ints) -> Keys:
    return with_tags(families_of(Spans.of(strings))[0], tags)


def _rule(word: str, lemma: str) -> EditRule:
    if word == lemma and word.isascii() and word.islower():
        return UNCHANGED
    if not lemma.isascii() and word != lemma and canonical(lemma) == word:
        return EditRule("verbatim", "", "")
    return EditRule.between(word, lemma)


def _rule_table(rules: Iterable[EditRule]) -> tuple[Ints, Ints]:
    """The `rules` and `letters` of `LemmatiserWeights`."""
    rows, added, at = [], [], 0
    for case, cut, add, cut_start, add_start in rules:
        places = at, at + len(add_start), at + len(add_start) + len(add)
        rows.append((RULE_CASES.index(case), len(cut_start), len(cut), *places))
        added += [add_start, add]
        at = places[-1]
    return np.array(rows, np.int32), np.fromiter(map(ord, "".join(added)), np.int32)

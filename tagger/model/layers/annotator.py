"""Predict the layers of words whose main tags are already chosen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import LAYERS
from tagger.corpus.splice import choose, emptied, is_blank, is_empty, take, weave
from tagger.corpus.tag_column import TagColumn, output_column, split_tag
from tagger.corpus.word_table import WordTable
from tagger.model.layers.editing import edited
from tagger.model.layers.forms import Forms, canonical_words
from tagger.model.layers.lemmatiser import Lemmatiser, RuleChooser
from tagger.model.layers.morphology import Analyser, Morphology
from tagger.model.layers.parameters import NONE, RULE_CASES, Layers
from tagger.model.words.respelling import Respeller


class Given(NamedTuple):
    """A layer of the input, and which of its values are to be kept."""

    values: Spans
    kept: Flags


class Annotator:
    """Read-only, so threads may share it."""

    def __init__(self, layers: Layers, column: TagColumn = None) -> None:
        self.layers = layers
        self.morphologies = [Morphology(stored) for stored in layers.morphologies]
        self.lemmatiser = layers.lemmatiser and Lemmatiser(layers.lemmatiser)
        self.listed = layers.listed and WordTable.of(layers.listed.keys)
        # The main tag may itself be XPOS, or have the features in it.
        target = output_column(column if isinstance(column, str) else None, layers.tags)
        cells = [split_tag(tag, target) for tag in layers.tags]
        self.of_tags = {
            name: Spans.of([_or_empty(cell[name]) for cell in cells])
            for name in cells[0]
            if name in LAYERS and name not in layers.names
        }
        self.names = (*layers.names, *self.of_tags)

    def annotate(
        self,
        words: Spans,
        bounds: Ints,
        tags: Ints,
        names: Sequence[str],
        given: Mapping[str, Spans] | None = None,
        respeller: Respeller | None = None,
    ) -> dict[str, Spans]:
        """Each word's value in the named layers. `tags` are places in `Layers.tags`.

        A `given` value that is not empty is kept, and the word's other layers agree with it.
        """
        kept = _to_keep(given or {}, bounds)
        table = WordTable(capacity=len(words) // 4)
        word_ids = table.number(words, add=True)
        typed = table.spans()
        forms = Forms(canonical_words(typed, respeller or Respeller()), word_ids, tags)
        found = {name: take(values, tags) for name, values in self.of_tags.items()}
        # The lemmatiser leaves its answers in the forms, where only some classifiers expect them.
        early = any(morphology.stored.reads_lemmas for morphology in self.morphologies)
        rules = self._rules(forms) if early else None
        analyses = [_analyse(model, forms, bounds, kept, found) for model in self.morphologies]
        if "lemma" in names and self.lemmatiser:
            found["lemma"] = self._lemmas(forms, typed, rules or self._rules(forms), analyses)
        for name, (values, where) in kept.items():
            if name in names:
                found[name] = _overlaid(found[name], values, where)
        return {name: found[name] for name in names}

    def _rules(self, forms: Forms) -> tuple[RuleChooser, Ints, Flags]:
        assert self.lemmatiser is not None
        chooser = RuleChooser(self.lemmatiser, forms)
        return chooser, *chooser.rules()

    def _lemmas(
        self,
        forms: Forms,
        typed: Spans,
        choices: tuple[RuleChooser, Ints, Flags],
        analyses: list[Ints],
    ) -> Spans:
        """There is a row for each form, and one for each token that is an exception to its form."""
        assert self.layers.lemmatiser is not None
        chooser, rules, varies = choices
        rows, row_forms = forms.ids, np.arange(forms.size)
        if analyses and varies.any():
            tokens = np.flatnonzero(varies.take(forms.ids))
            numbers = chooser.exceptions(forms.ids[tokens], analyses[0][tokens])
            tokens, numbers = tokens[numbers != NONE], numbers[numbers != NONE]
            rules = np.concatenate((rules, self.layers.lemmatiser.rules[numbers]))
            rows, row_forms = rows.copy(), np.concatenate((row_forms, forms.ids[tokens]))
            rows[tokens] = forms.size + np.arange(len(tokens))
        words = take(forms.words, row_forms)
        lemmas = edited(words, rules, self.layers.lemmatiser.letters)
        as_typed = (rules[:, 0] == RULE_CASES.index("verbatim")) | is_empty(lemmas)
        lemmas = _overlaid(lemmas, take(typed, forms.word_ids[row_forms]), as_typed)
        if self.layers.listed and self.listed:
            tags = choose(forms.tags[row_forms], *(f"\t{tag}" for tag in self.layers.tags))
            listed = self.listed.number(weave(words, tags))
            lemmas = _overlaid(lemmas, take(self.layers.listed.lemmas, listed), listed != NONE)
        places = rows.astype(np.intp)
        return Spans(lemmas.data, lemmas.starts.take(places), lemmas.ends.take(places))


def _or_empty(cell: str) -> str:
    return "" if cell == "_" else cell


def _to_keep(layers: Mapping[str, Spans], bounds: Ints) -> dict[str, Given]:
    """`_` for features is a gap to fill, unless the word and its sentence are clearly annotated."""
    given = {name: Given(values, ~is_empty(values)) for name, values in layers.items()}
    if feats := given.pop("feats", None):
        none = is_blank(feats.values) & feats.kept
        some = feats.kept & ~none
        featured = np.diff(np.append(0, some.cumsum())[bounds]) > 0
        annotated = np.any([other.kept for other in given.values()], axis=0)
        none &= annotated & featured.repeat(np.diff(bounds))
        given["feats"] = Given(emptied(feats.values, ~some), some | none)
    return given


def _analyse(
    model: Morphology,
    forms: Forms,
    bounds: Ints,
    given: Mapping[str, Given],
    found: dict[str, Spans],
) -> Ints:
    """Add the model's layers to `found`, and return each token's analysis."""
    names, values = model.stored.names, model.stored.values
    analyses = np.empty(len(forms.ids), np.int32)
    analyser = Analyser(model, forms, analyses)
    if given.keys() & names:
        table = WordTable()
        numbers = table.number(values, add=True).reshape(-1, len(names))
        wanted = np.full((len(analyses), len(names)), NONE, np.int32)
        for column, name in enumerate(names):
            if name in given:
                wanted[:, column] = np.where(
                    given[name].kept, table.number(given[name].values), NONE
                )
        analyser.analyse(bounds, numbers, wanted)
    else:
        analyser.analyse(bounds)
    places = analyses.astype(np.intp)
    for column, name in enumerate(names):
        # NONE picks the empty string that is put at the end.
        starts, ends = (
            np.append(edges[column :: len(names)], np.int32(0))
            for edges in (values.starts, values.ends)
        )
        found[name] = Spans(values.data, starts.take(places), ends.take(places))
    return analyses


def _overlaid(under: Spans, over: Spans, where: Flags) -> Spans:
    """The strings of `over` in the flagged rows, and those of `under` elsewhere."""
    if not where.any():
        return under
    chosen = weave(take(over, where))
    starts, ends = under.starts.copy(), under.ends.copy()
    starts[where], ends[where] = chosen.starts + len(under.data), chosen.ends + len(under.data)
    return Spans(under.data + chosen.data, starts, ends)

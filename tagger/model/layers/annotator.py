"""Predict the layers of words whose main tags are already chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.corpus.word_table import WordTable
from cython.cimports.tagger.model.layers.forms import Forms
from cython.cimports.tagger.model.layers.lemmatiser import (
    CAPITALIZE,
    KEEP,
    VERBATIM,
    Lemmatiser,
    Rule,
    RuleChooser,
    recased,
)
from cython.cimports.tagger.model.layers.morphology import OPEN, Analyser, Morphology
from cython.cimports.tagger.model.words.dictionary import Dictionary
from cython.cimports.tagger.model.words.respelling import Word

from tagger.arrays import Flags, Ints, grown
from tagger.corpus.batch import Spans
from tagger.corpus.parsing import LAYERS
from tagger.corpus.splice import emptied, is_blank, is_empty, take, weave
from tagger.corpus.tag_column import TagColumn, output_column, split_tag
from tagger.errors import CorpusError
from tagger.model.layers.parameters import NONE, Layers

# A workspace starts afresh once it remembers this many forms, or this many bytes of their words.
MAX_FORMS = cython.declare(cython.Py_ssize_t, 60_000)
MAX_BYTES = cython.declare(cython.Py_ssize_t, 1 << 22)
# A workspace has a row of numbers for each of these. An analysis row follows for each classifier.
FORMS = cython.declare(cython.int, 0)
TAGS = cython.declare(cython.int, 1)
LEMMAS = cython.declare(cython.int, 2)
ANALYSES = cython.declare(cython.int, 3)


class Given(NamedTuple):
    """A layer of the input, and which of its values are to be kept."""

    values: Spans
    kept: Flags


@cython.final
@cython.cclass
class Annotator:
    """Threads may share it, since each caller borrows a workspace.

    In its methods, `tags` are places in `Layers.tags`. `analyses` are any that were already chosen,
    as numbered in the first of `Layers.morphologies`. Each that is not one of its tag's is chosen.
    """

    layers = cython.declare(object, visibility="readonly")
    names = cython.declare(tuple, visibility="readonly")
    morphologies: list
    lemmatiser: Lemmatiser
    listed: WordTable
    # For each layer but the predicted lemma: the workspace's row that picks its values, and those
    # values as spans and as strings. The last is empty, so that NONE picks it.
    sources: dict
    idle: list

    def __init__(
        self, layers: Layers, column: TagColumn = None, dictionary: Dictionary | None = None
    ) -> None:
        self.layers, self.idle = layers, []
        self.morphologies = [Morphology(stored) for stored in layers.morphologies]
        self.lemmatiser = layers.lemmatiser and Lemmatiser(layers.lemmatiser, dictionary)
        self.listed = layers.listed and WordTable.of(layers.listed.keys)
        # The main tag may itself be XPOS, or have the features in it.
        target = output_column(column if isinstance(column, str) else None, layers.tags)
        cells = [split_tag(tag, target) for tag in layers.tags]
        of_tags = [name for name in cells[0] if name in LAYERS and name not in layers.names]
        self.names = (*layers.names, *of_tags)
        values = {
            name: (TAGS, ["" if c[name] == "_" else c[name] for c in cells]) for name in of_tags
        }
        for row, stored in enumerate(layers.morphologies, ANALYSES):
            strings, width = stored.values.strings(), len(stored.names)
            values |= {name: (row, strings[at::width]) for at, name in enumerate(stored.names)}
        self.sources = {
            name: (row, Spans.of([*strings, ""]), [*strings, ""])
            for name, (row, strings) in values.items()
        }

    def annotate(
        self,
        words: Spans,
        bounds: Ints,
        tags: Ints,
        names: Sequence[str],
        given: Mapping[str, Spans] | None = None,
        analyses: Ints | None = None,
    ) -> dict[str, Spans]:
        """Each word's value in the named layers.

        A `given` value that is not empty is kept, and the word's other layers agree with it.
        """
        kept = _to_keep(given, bounds) if given else {}
        workspace: _Workspace = self._borrow(len(words), tags, analyses)
        edges: cython.const_int[::1] = bounds
        workspace.forms.number(words, workspace.rows[TAGS], workspace.rows[FORMS])
        limits = [_limits(model, kept) for model in self.morphologies] if kept else []
        workspace.predict(cython.address(edges[0]), edges.shape[0] - 1, names, limits)
        found = {}
        for name in names:
            source = self.sources.get(name)
            found[name] = workspace.picked(*source[:2]) if source else workspace.lemma_spans()
            if name in kept:
                found[name] = _overlaid(found[name], *kept[name])
        self.idle.append(workspace)
        return found

    def strings(
        self, words: list, tags: Ints, names: Sequence[str], analyses: Ints | None = None
    ) -> list[list[str]]:
        """What `annotate` gives for one sentence, a list for each name, at a small fixed cost."""
        workspace: _Workspace = self._borrow(len(words), tags, analyses)
        i: cython.Py_ssize_t
        word: str
        for i, word in enumerate(words[: workspace.size]):
            text: bytes = word.encode("utf-8", "surrogatepass")
            workspace.rows[FORMS, i] = workspace.forms.add(text, len(text), workspace.rows[TAGS, i])
        bounds = cython.declare(cython.int[2], [0, workspace.size])
        workspace.predict(bounds, 1, names, [])
        found = []
        for name in names:
            source = self.sources.get(name)
            row: cython.int = source[0] if source else LEMMAS
            values: list = source[2] if source else workspace.lemma_strings()
            picks: cython.p_int = cython.address(workspace.rows[row, 0])
            last: cython.Py_ssize_t = len(values) - 1
            found.append(
                [values[picks[i] if picks[i] >= 0 else last] for i in range(workspace.size)]
            )
        self.idle.append(workspace)
        return found

    @cython.cfunc
    def _borrow(self, size: int, tags: Ints, analyses: Ints | None) -> _Workspace:
        if size != len(tags):
            raise ValueError(f"there are {size} words for {len(tags)} tags")
        try:
            workspace: _Workspace = self.idle.pop()
        except IndexError:
            workspace = _Workspace(self)
        workspace.start(tags, analyses)
        return workspace


@cython.final
@cython.cclass
class _Workspace:
    """The tokens in hand, and what is known of the forms that earlier calls have met."""

    forms: Forms
    chooser: RuleChooser
    analysers: list
    tag_count: cython.int
    size: cython.Py_ssize_t
    # [row, token]: see FORMS.
    rows: cython.int[:, ::1]
    # The distinct lemmas, those that were asked for as strings, and the usual one of each form.
    lemmas: WordTable
    strings: list
    lemma_of: cython.int[::1]
    lemmatised: cython.Py_ssize_t
    buffer: cython.uchar[::1]
    # A user's lemmas, their keys, and what follows the word in the key of each tag.
    listed_keys: WordTable
    listed: Spans
    key_endings: list

    def __init__(self, annotator: Annotator) -> None:
        layers = annotator.layers
        self.forms, self.tag_count = Forms(layers.dotless_i), len(layers.tags)
        if annotator.lemmatiser is not None:
            self.chooser = RuleChooser(annotator.lemmatiser, self.forms)
        self.analysers = [Analyser(model, self.forms) for model in annotator.morphologies]
        self.rows = np.zeros((ANALYSES + len(self.analysers), 0), np.int32)
        self.lemmas, self.strings = WordTable(), []
        self.lemma_of, self.buffer = np.zeros(0, np.int32), np.zeros(0, np.uint8)
        self.listed_keys, self.listed = annotator.listed, layers.listed and layers.listed.lemmas
        self.key_endings = [f"\t{tag}".encode(errors="surrogatepass") for tag in layers.tags]

    @cython.cfunc
    def start(self, tags: cython.const_int[::1], analyses: Ints | None) -> cython.int:
        """Check and copy what the caller has chosen."""
        analyser: Analyser
        words: WordTable = self.forms.words
        if self.forms.size > MAX_FORMS or words.offsets[words.size] > MAX_BYTES:
            self.forms.clear()
            self.lemmas.clear()
            self.strings, self.lemmatised = [], 0
            for analyser in self.analysers:
                analyser.looked_up = 0
        self.size = tags.shape[0]
        if self.size >= self.rows.shape[1]:
            self.rows = np.empty((self.rows.shape[0], self.size + 256), np.int32)
        i: cython.Py_ssize_t
        row: cython.Py_ssize_t
        for i in range(self.size):
            if not 0 <= tags[i] < self.tag_count:
                raise ValueError(f"there is no tag number {tags[i]}")
            self.rows[TAGS, i] = tags[i]
        for row in range(ANALYSES, self.rows.shape[0]):
            self.rows[row, : self.size] = OPEN
        if analyses is not None and self.analysers:
            chosen: cython.const_int[::1] = analyses
            analyser = self.analysers[0]
            bounds: cython.p_const_int = cython.address(analyser.model.tag_bounds[0])
            for i in range(min(self.size, chosen.shape[0])):
                if bounds[tags[i]] <= chosen[i] < bounds[tags[i] + 1]:
                    self.rows[ANALYSES, i] = chosen[i]
        return 0

    @cython.cfunc
    def predict(
        self,
        bounds: cython.p_const_int,
        sentences: cython.Py_ssize_t,
        names: Sequence[str],
        limits: list,
    ) -> cython.int:
        """Fill the rows that the named layers need. See `_limits` for each classifier's."""
        lemmas: cython.bint = "lemma" in names and self.chooser is not None
        only_lemmas: cython.bint = lemmas and len(names) == 1
        if self.chooser is not None:
            with cython.nogil:
                self._lemmatise_new_forms()
        analyser: Analyser
        given: cython.const_int[:, ::1]
        row: cython.Py_ssize_t
        k: cython.Py_ssize_t
        for row, analyser in enumerate(self.analysers[:1] if only_lemmas else self.analysers):
            analyser.ids = cython.address(self.rows[FORMS, 0])
            analyser.analyses = cython.address(self.rows[ANALYSES + row, 0])
            analyser.given = cython.NULL
            if limits:
                given = limits[row]
                analyser.given = cython.address(given[0, 0])
            with cython.nogil:
                analyser.look_up_new_forms()
                for k in range(sentences):
                    # Lemmas need a sentence's analyses only as far as the last that they depend on.
                    needed: cython.Py_ssize_t = bounds[k + 1]
                    while only_lemmas and needed > bounds[k] and not self._varies(needed - 1):
                        needed -= 1
                    if needed > bounds[k]:
                        analyser.analyse(bounds[k], bounds[k + 1], needed)
        if lemmas:
            analyser = self.analysers[0] if self.analysers else None
            with cython.nogil:
                for k in range(self.size):
                    form: cython.int = self.rows[FORMS, k]
                    self.rows[LEMMAS, k] = self.lemma_of[form]
                    if self._varies(k) and analyser is not None:
                        analysis: cython.int = self.rows[ANALYSES, k]
                        rule = self.chooser.choose(form, analysis, analyser.had(form, analysis))
                        self.rows[LEMMAS, k] = self._lemma(form, cython.address(rule))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _varies(self, i: cython.Py_ssize_t) -> cython.bint:
        return self.forms.items[self.rows[FORMS, i]].varies

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _lemmatise_new_forms(self) -> cython.int:
        if self.forms.size > self.lemma_of.shape[0]:
            with cython.gil:
                self.lemma_of = grown(self.lemma_of, self.forms.size)
        while self.lemmatised < self.forms.size:
            rule: Rule = self.chooser.choose(self.lemmatised, -1, False)
            self.chooser.note_lemma(cython.address(rule))
            self.lemma_of[self.lemmatised] = self._lemma(self.lemmatised, cython.address(rule))
            self.lemmatised += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def _lemma(self, form: cython.Py_ssize_t, rule: cython.pointer[Rule]) -> cython.int:
        """The number of the user's lemma, or else of the rule's, or else of the word itself."""
        word: Word = self.forms.canonical(form)
        if self.listed_keys is not None:
            with cython.gil:
                key: bytes = word.text[: word.size] + self.key_endings[self.forms.items[form].tag]
                at: cython.int = self.listed_keys.find(key, len(key))
                if at >= 0:
                    lemma: bytes = self.listed.data[self.listed.starts[at] : self.listed.ends[at]]
                    return self.lemmas.add(lemma, len(lemma))
        # No letter takes more than twice the bytes when its case changes.
        room: cython.Py_ssize_t = 2 * word.size + 4 * (rule.stop - rule.add_start) + 4
        if room > self.buffer.shape[0]:
            with cython.gil:
                self.buffer = grown(self.buffer, room)
        if rule.recasing != VERBATIM:
            out: cython.p_uchar = cython.address(self.buffer[0])
            size: cython.Py_ssize_t = _edit(word, rule, self.forms.dotless_i, out) - out
            word = Word(text=out, size=size) if size else word
        if rule.recasing == VERBATIM or not word.size:
            word = self.forms.typed(form)
        return self.lemmas.add(word.text, word.size)

    @cython.cfunc
    def lemma_strings(self) -> list:
        """The lemmas by number. Only those of the tokens in hand are sure to be filled in."""
        self.strings += [None] * (self.lemmas.size - len(self.strings))
        i: cython.Py_ssize_t
        for i in range(self.size):
            number: cython.int = self.rows[LEMMAS, i]
            if self.strings[number] is None:
                offsets: cython.p_longlong = cython.address(self.lemmas.offsets[number])
                text: cython.p_uchar = cython.address(self.lemmas.text[0])
                self.strings[number] = text[offsets[0] : offsets[1]].decode(
                    "utf-8", "surrogatepass"
                )
        return self.strings

    @cython.cfunc
    def lemma_spans(self) -> Spans:
        ends = np.zeros(self.size + 1, np.int32)
        edges: cython.int[::1] = ends
        offsets: cython.p_longlong = cython.address(self.lemmas.offsets[0])
        lemmas: cython.p_int = cython.address(self.rows[LEMMAS, 0])
        total: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(self.size):
            total += offsets[lemmas[i] + 1] - offsets[lemmas[i]]
            edges[i + 1] = total
        if total >= 2**31:
            raise CorpusError("a sentence is too long to lemmatise; split it into shorter ones")
        data = bytearray(total)
        out: cython.p_uchar = data
        for i in range(self.size):
            lemma: cython.p_uchar = cython.address(self.lemmas.text[offsets[lemmas[i]]])
            memcpy(out + edges[i], lemma, edges[i + 1] - edges[i])
        return Spans(bytes(data), ends[: self.size], ends[1:])

    def picked(self, row: cython.int, values: Spans) -> Spans:
        places = np.asarray(self.rows[row, : self.size]).astype(np.intp)
        return Spans(values.data, values.starts.take(places), values.ends.take(places))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _edit(
    word: Word, rule: cython.pointer[Rule], dotless_i: cython.bint, out: cython.p_uchar
) -> cython.p_uchar:
    """Write what the rule makes of the word in UTF-8, and return where that ends."""
    text: cython.p_const_uchar = word.text
    end: cython.p_const_uchar = word.text + word.size
    uncut: cython.int = rule.cut
    at: cython.Py_ssize_t
    while uncut and end > text:
        end -= 1
        uncut -= end[0] & 0xC0 != 0x80
    for at in range(rule.add - rule.add_start):
        out = _encode(rule.add_start[at], out)
    at = 0
    while text < end:
        code: cython.uint = text[0]
        text += 1
        if code >= 0xC0:
            code &= 0x1F if code < 0xE0 else 0x0F if code < 0xF0 else 0x07
            while text < end and text[0] & 0xC0 == 0x80:
                code = code << 6 | text[0] & 0x3F
                text += 1
        if rule.recasing != KEEP:
            code = recased(code, rule.recasing == CAPITALIZE and at == 0, dotless_i)
        if at >= rule.cut_start:
            out = _encode(code, out)
        at += 1
    for at in range(rule.stop - rule.add):
        out = _encode(rule.add[at], out)
    return out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _encode(code: cython.uint, out: cython.p_uchar) -> cython.p_uchar:
    if code < 0x80:
        out[0] = code
        return out + 1
    more: cython.int = 1 + (code >= 0x800) + (code >= 0x10000)
    out[0] = (0xFF80 >> more | code >> 6 * more) & 0xFF
    at: cython.int
    for at in range(1, more + 1):
        out[at] = 0x80 | code >> 6 * (more - at) & 0x3F
    return out + more + 1


def _limits(model: Morphology, given: Mapping[str, Given]) -> Ints:
    """The `given` of an `Analyser`."""
    free = np.full(len(next(iter(given.values())).kept), NONE, np.int32)
    columns = [
        np.where(given[name].kept, model.table.number(given[name].values), free)
        if name in given
        else free
        for name in model.stored.names
    ]
    return np.column_stack((columns[0], columns[len(columns) - 1]))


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


def _overlaid(under: Spans, over: Spans, where: Flags) -> Spans:
    """The strings of `over` in the flagged rows, and those of `under` elsewhere."""
    if not where.any():
        return under
    chosen = weave(take(over, where))
    starts, ends = under.starts.copy(), under.ends.copy()
    starts[where], ends[where] = chosen.starts + len(under.data), chosen.ends + len(under.data)
    return Spans(under.data + chosen.data, starts, ends)

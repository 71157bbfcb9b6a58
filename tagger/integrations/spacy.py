"""The spaCy component `hmm_tagger`. spaCy finds it through this package's entry point."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tagger.api import Tagger
from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.splice import distinct, emptied, take
from tagger.corpus.tag_column import JOINT, column_names, joint_tags, split_tag
from tagger.corpus.tagsets import UPOS
from tagger.decoding.tagging import Request
from tagger.errors import ModelError, TaggerError, needs_extra
from tagger.files import StrPath
from tagger.model.layers.parameters import Keys

with needs_extra("spacy"):
    from spacy.language import Language
    from spacy.scorer import Scorer
    from spacy.tokens import Doc, Token
    from spacy.training import Example
    from spacy.util import minibatch, raise_error
    from spacy.vocab import Vocab

MODEL_FILE = "model.tagger"
# The token attribute for each column of CoNLL-U.
ATTRIBUTES = {"upos": "pos", "xpos": "tag", "lemma": "lemma", "feats": "morph"}
# What spaCy's own components give to whitespace, whose lemma is itself.
OF_WHITESPACE = {"upos": "SPACE", "xpos": "_SP", "feats": ""}


class SpacyTagger:
    """Sets `pos_` if the model's tags are Universal and `tag_` if not, or else `attribute`.

    The model's `layers` go in `lemma_`, `tag_` and `morph`.
    """

    def __init__(
        self,
        model: str = "en",
        attribute: str | None = None,
        layers: str | list[str] = "all",
        overwrite: bool = True,
        name: str = "hmm_tagger",
    ) -> None:
        if attribute not in (None, "pos", "tag"):
            raise TaggerError(f"the attribute must be 'pos' or 'tag', not {attribute!r}")
        self.model, self.attribute, self.layers = model, attribute, layers
        self.overwrite, self.name = overwrite, name
        self.error_handler: Callable[..., Any] = raise_error

    @cached_property
    def tagger(self) -> Tagger:
        """Loaded late, since a saved pipeline brings its own copy and `model` may be long gone."""
        return Tagger.load(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        try:
            return self.tagger.tags
        except ModelError:
            # spaCy asks while it opens a saved pipeline, before the copy has been read.
            return ()

    def set_error_handler(self, error_handler: Callable[..., Any]) -> None:
        self.error_handler = error_handler

    def get_error_handler(self) -> Callable[..., Any]:
        return self.error_handler

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            try:
                self._annotate(batch)
            except Exception as error:
                self.error_handler(self.name, self, batch, error)
            else:
                yield from batch

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        """The scores that spaCy's own components give, for the attributes that this one sets."""
        examples = list(examples)
        scores: dict[str, Any] = {}
        for attribute in map(ATTRIBUTES.__getitem__, self._columns()):
            settings = {**options, "getter": _morph_key} if attribute == "morph" else options
            scores |= Scorer.score_token_attr(examples, attribute, **settings)
            if attribute == "morph":
                scores |= Scorer.score_token_attr_per_feat(examples, attribute, **settings)
        return scores

    def _main_column(self) -> str:
        if self.attribute != "tag" and self.tagger.column == JOINT:
            return JOINT
        universal = self.attribute != "tag" and UPOS.issuperset(self.tagger.tags)
        if self.attribute == "pos" and not universal:
            raise TaggerError(
                "spaCy allows only Universal tags in pos_; set the attribute to 'tag'"
            )
        return "upos" if universal else "xpos"

    def _layers(self) -> tuple[str, ...]:
        tagger, taken = self.tagger, column_names(self._main_column())
        names = tagger.layers if self.layers == "all" else tagger.choose_layers(self.layers)
        return tuple(name for name in names if name not in taken)

    def _columns(self) -> tuple[str, ...]:
        return *column_names(self._main_column()), *self._layers()

    def _annotate(self, docs: list[Doc]) -> None:
        """All goes by arrays of spaCy's hashes, which is far quicker than token by token."""
        if not (docs := [doc for doc in docs if len(doc)]):
            return
        vocab, columns = docs[0].vocab, self._columns()
        attributes: list[Any] = [ATTRIBUTES[column].upper() for column in columns]
        rows = np.concatenate([doc.to_array(["ORTH", "IS_SPACE", *attributes]) for doc in docs])
        words, is_word, old = rows[:, 0], rows[:, 1] == 0, rows[:, 2:]
        edges = np.cumsum([0, *map(len, docs)])
        batch = Batch(_strings(words[is_word], vocab), self._bounds(docs, edges, is_word))
        if not self.overwrite:
            given = (_strings(keys, vocab) for keys in old[is_word].T)
            batch = self._with_given(batch, dict(zip(columns, given, strict=True)))
        found, new = self._predict(batch), np.empty_like(old)
        for at, column in enumerate(columns):
            add = vocab.morphology.add if column == "feats" else vocab.strings.add
            values, numbers = distinct(found[column])
            new[:, at] = add(OF_WHITESPACE[column]) if column in OF_WHITESPACE else words
            new[is_word, at] = np.array([add(value) for value in values], np.uint64)[numbers]
        if not self.overwrite:
            new = np.where(old, old, new)
        for doc, part in zip(docs, np.split(new, edges[1:-1]), strict=True):
            doc.from_array(attributes, part)  # type: ignore[arg-type]

    def _predict(self, batch: Batch) -> dict[str, Spans]:
        """Each word's value in each of `_columns`."""
        request, main = Request(keep_tags=True, layers=self._layers()), self._main_column()
        tagging = self.tagger.tag_batch(batch, request)
        cells = [split_tag(tag, main) for tag in tagging.names]
        tables = {column: Spans.of([cell[column] for cell in cells]) for column in cells[0]}
        return {c: take(table, tagging.tags) for c, table in tables.items()} | {**tagging.layers}

    def _with_given(self, batch: Batch, given: dict[str, Spans]) -> Batch:
        """What earlier components set steers the rest, except for tags that the model lacks."""
        main = self._main_column()
        tags = joint_tags(given["upos"], given["feats"]) if main == JOINT else given[main]
        tags = emptied(tags, self.tagger.model.tag_table.number(tags) < 0)
        return replace(batch, tags=tags, layers={name: given[name] for name in self._layers()})

    def _bounds(self, docs: list[Doc], edges: Longs, is_word: Flags) -> Ints:
        """Where the sentences start, counting only the tokens that are words."""
        starts = [edge + self._starts(doc) for doc, edge in zip(docs, edges, strict=False)]
        words_before = np.append(0, is_word.cumsum())
        return np.unique(words_before[np.concatenate([edges, *starts])]).astype(np.int32)

    def _starts(self, doc: Doc) -> Longs:
        """The pipeline's sentences if it has marked any, and otherwise the model's."""
        if doc.has_annotation("SENT_START"):
            return np.array([sentence.start for sentence in doc.sents])
        split = self.tagger.tokenizer.tokenize(doc.text.encode(errors="surrogatepass"))
        assert split.offsets is not None
        characters = split.offsets[split.bounds[1:-1], 0]
        return np.searchsorted(doc.to_array("IDX").astype(int), characters)

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, MODEL_FILE))

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> "SpacyTagger":
        self.tagger = Tagger.load(Path(path, MODEL_FILE))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, MODEL_FILE).read_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "SpacyTagger":
        with TemporaryDirectory() as folder:
            Path(folder, MODEL_FILE).write_bytes(data)
            return self.from_disk(folder)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tagger": self.tagger}


def _strings(keys: Keys, vocab: Vocab) -> Spans:
    known, numbers = np.unique(keys, return_inverse=True)
    return take(Spans.of([vocab.strings[key] for key in known.tolist()]), numbers)


def _morph_key(token: Token, _: str) -> int:
    return token.morph.key  # type: ignore[attr-defined]


@Language.factory(
    "hmm_tagger",
    default_config={"model": "en", "attribute": None, "layers": "all", "overwrite": True},
    assigns=[f"token.{attribute}" for attribute in ATTRIBUTES.values()],
    default_score_weights={f"{attribute}_acc": 0.25 for attribute in ATTRIBUTES.values()}
    | {"morph_per_feat": None},
)
def make_tagger(
    nlp: Language,
    name: str,
    model: str,
    attribute: str | None,
    layers: str | list[str],
    overwrite: bool,
) -> SpacyTagger:
    return SpacyTagger(model, attribute, layers, overwrite, name)

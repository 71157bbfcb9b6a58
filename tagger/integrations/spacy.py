"""The spaCy component `hmm_tagger`. spaCy finds it through this package's entry point."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tagger.api import Tagger
from tagger.corpus.tagsets import UPOS
from tagger.errors import TaggerError, needs_extra
from tagger.files import StrPath

with needs_extra("spacy"):
    from spacy.language import Language
    from spacy.tokens import Doc, Token
    from spacy.util import minibatch

MODEL_FILE = "model.tagger"


class SpacyTagger:
    """Sets `pos_` if the model's tags are Universal and `tag_` if not, or else `attribute`."""

    def __init__(self, model: str = "en", attribute: str | None = None) -> None:
        if attribute not in (None, "pos", "tag"):
            raise TaggerError(f"the attribute must be 'pos' or 'tag', not {attribute!r}")
        self.model, self.attribute = model, attribute

    @cached_property
    def tagger(self) -> Tagger:
        """Loaded late, since a saved pipeline brings its own copy and `model` may be long gone."""
        return Tagger.load(self.model)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: list[Doc]) -> None:
        universal, with_features = self._sets_pos(), self.tagger.column == "upos+feats"
        sentences = [sentence for doc in docs for sentence in self._sentences(doc)]
        tagged = self.tagger.tag_sents([[token.text for token in tokens] for tokens in sentences])
        for token, (_, tag) in zip(chain(*sentences), chain(*tagged), strict=True):
            if not universal:
                token.tag_ = tag
            elif with_features:
                token.pos_, _, features = tag.partition("|")
                token.set_morph(features)  # type: ignore[attr-defined]
            else:
                token.pos_ = tag

    def _sets_pos(self) -> bool:
        if self.attribute == "tag":
            return False
        universal = self.tagger.column == "upos+feats" or UPOS.issuperset(self.tagger.tags)
        if self.attribute == "pos" and not universal:
            raise TaggerError(
                "spaCy allows only Universal tags in pos_; set the attribute to 'tag'"
            )
        return universal

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        """The pipeline's sentences if it has marked any, and otherwise the model's."""
        if doc.has_annotation("SENT_START"):
            starts = [sentence.start for sentence in doc.sents]
        else:
            split = self.tagger.tokenizer.tokenize(doc.text.encode(errors="surrogatepass"))
            assert split.offsets is not None
            characters = split.offsets[split.bounds[1:-1], 0]
            starts = [0, *np.searchsorted(doc.to_array("IDX").astype(int), characters).tolist()]
        spans = pairwise([*starts, len(doc)])
        return [[token for token in doc[a:b] if not token.is_space] for a, b in spans]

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


@Language.factory(
    "hmm_tagger",
    default_config={"model": "en", "attribute": None},
    assigns=["token.pos", "token.tag"],
)
def make_tagger(nlp: Language, name: str, model: str, attribute: str | None) -> SpacyTagger:
    return SpacyTagger(model, attribute)

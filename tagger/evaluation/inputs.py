"""Read the gold text, or a tagger's output, from a corpus or from any sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tagger.corpus.sentences import batches_of
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.evaluation.tagged_text import TaggedText
from tagger.files import StrPath
from tagger.formats.reader import Corpus


def choose_tagset(tagset: StrPath | Tagset | None, gold: Iterable[Any]) -> Tagset | None:
    return load_tagset(tagset) if tagset else getattr(gold, "tagset", None)


def read_text(
    sentences: Iterable[Any],
    column: TagColumn,
    tagset: Tagset | None,
    name: str,
    *,
    keep: bool = False,
    layers: Sequence[str] = (),
) -> TaggedText:
    """`column` and `name` serve where the sentences have none of their own."""
    if isinstance(sentences, Corpus):
        corpus = replace(sentences, column=sentences.column or column)
        text = TaggedText.read(corpus.batches(layers=layers), corpus.name, keep=keep)
        text = replace(text, notes=corpus.notes)
        # A corpus renames its own tags, and they must not be renamed twice.
        tagset = None if corpus.tagset == tagset else tagset
    else:
        text = TaggedText.read(batches_of(sentences, column, layers), name, keep=keep)
    # The word _ has a lemma even where no other word has.
    filled = {key: layer for key, layer in text.layers.items() if layer.values != ["_"]}
    return replace(text, layers=filled).renamed(tagset)

"""What CoNLL-U records of running text besides its words: white space, paragraphs, documents."""

import re

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.documents import paragraph_openings, white_space
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    choose,
    constant,
    distinct,
    first_bytes,
    is_empty,
    respell,
    sparse,
    take,
    weave,
)

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def _item(key: str, space: str) -> str:
    return f"{key}=" + "".join(_ESCAPES.get(c) or f"\\u{ord(c):04X}" for c in space)


def spacing(batch: CorpusBatch) -> tuple[list[str], np.ndarray, Spans]:
    """The different spacings as items of MISC, each word's, and each sentence's opening comments.

    A multiword token's spacing is that of its last word. The first spacing is one plain space.
    """
    sentences, documents = len(batch.bounds) - 1, batch.documents
    items = ["", "SpaceAfter=No"]
    picks = (
        np.zeros(len(batch.words), np.int32)
        if batch.joined is None
        else batch.joined.astype(np.int32)
    )
    if documents is None:
        return items, picks, weave(constant("", sentences))
    after = None
    if documents.texts is not None:
        before, after = white_space(batch, documents)
        lengths = after.ends - after.starts
        unusual = np.flatnonzero(
            (lengths > 1) | ((lengths == 1) & (first_bytes(after) != ord(" ")))
        )
        kinds, numbers = distinct(take(after, unusual))
        picks[unusual] = len(items) + numbers
        items += [_item("SpacesAfter", kind) for kind in kinds]
        last_words = {token.first: token.stop - 1 for token in batch.multiwords}
        indented = np.flatnonzero(~is_empty(before))
        for document, space in zip(indented, take(before, indented).strings(), strict=True):
            if space := space.removeprefix("\ufeff"):
                word = batch.bounds[documents.bounds[document]]
                word = last_words.get(word, word)
                items.append(f"{items[picks[word]]}|{_item('SpacesBefore', space)}".lstrip("|"))
                picks[word] = len(items) - 1
    opening = np.flatnonzero(documents.opening_sentences()).astype(np.int32)
    names = take(documents.names, documents.of_sentences()[opening])
    names = respell(names, bytes(range(32)), lambda name: re.sub(r"[\0- ]+", " ", name).strip())
    newdoc = weave(constant("# newdoc id = ", len(names)), names, constant("\n", len(names)))
    newpar = choose(paragraph_openings(batch, documents, after), "", "# newpar\n")
    return items, picks, weave(sparse(newdoc, opening, sentences), newpar)

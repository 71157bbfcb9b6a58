"""Tag a column of a data frame."""

from typing import Any

import pandas as pd

from tagger.api import Tagger
from tagger.decoding.results import Token
from tagger.errors import TaggerError
from tagger.formats.cells import free_names


def tag_frame(
    frame: pd.DataFrame,
    tagger: Tagger | None = None,
    text_column: Any = "text",
    layers: Any = "lemma",
) -> pd.DataFrame:
    """A row for each word, followed by the frame's other columns, with their types unchanged.

    `doc` is the index of the word's row in `frame`, and `sentence` counts from 1 in each. A column
    of the frame that has one of the new names gets `input_` before it. A missing text has no words.
    """
    if list(frame.columns).count(text_column) != 1:
        raise TaggerError(
            f"the frame needs one column called {text_column!r}; name another with text_column: "
            f"{', '.join(map(str, frame.columns))}"
        )
    tagger = tagger or Tagger.load()
    chosen = tagger.choose_layers(layers)
    tokens, rows, numbers = [], [], []
    for row, sentences in enumerate(tagger.tag_texts(frame[text_column], layers=chosen)):
        for number, sentence in enumerate(sentences, 1):
            tokens += sentence
            rows += [row] * len(sentence)
            numbers += [number] * len(sentence)
    words = pd.DataFrame(tokens, columns=Token._fields).rename(columns={"text": "word"})
    words = words[["word", "tag", *chosen, "start", "end"]]
    words.insert(0, "sentence", numbers)
    words.insert(0, "doc", frame.index.to_flat_index()[rows])
    others = frame.drop(columns=text_column).iloc[rows].reset_index(drop=True)
    others.columns = pd.Index(free_names(list(others.columns), set(words.columns)))
    return pd.concat([words, others], axis=1)

"""Every error of an evaluation, a row each, for a spreadsheet or a script."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints
from tagger.evaluation.error_analysis import example_of
from tagger.evaluation.tagged_text import TaggedText
from tagger.files import StrPath, atomic_write, without_compression

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Labelling(NamedTuple):
    """The tags, or one layer: the gold values and each system's, as indices into `names`."""

    names: Sequence[str]
    gold: Ints
    # None for a system that lacks the layer.
    systems: Sequence[Ints | None]
    # Whether any of the systems is wrong about each token.
    wrong: Flags
    confidence: Doubles | None = None


class ErrorList(NamedTuple):
    gold: TaggedText
    # The tags under "tag", then the layers.
    labellings: dict[str, Labelling]

    def columns(self) -> list[str]:
        count = len(self.labellings["tag"].systems)
        others = ["against" if count == 2 else f"against_{n}" for n in range(1, count)]
        place = "file", "line", "sentence", "token"
        return [
            *place,
            "word",
            "layer",
            "gold",
            "predicted",
            *others,
            "confidence",
            "before",
            "after",
        ]

    def rows(self) -> Iterator[list[Any]]:
        """In the order of the text. Sentences and their tokens count from 1."""
        layers = list(self.labellings.items())
        wrong = np.column_stack([labelling.wrong for _, labelling in layers])
        for token, number in np.argwhere(wrong):
            layer, (names, truth, systems, _, confidence) = layers[number]
            example = example_of(self.gold, int(token), confidence)
            given = [
                None if ids is None or ids[token] < 0 else names[ids[token]] for ids in systems
            ]
            yield [
                *self.gold.file_and_line(token),
                example.sentence,
                int(token - self.gold.bounds[example.sentence - 1]) + 1,
                example.word,
                layer,
                names[truth[token]],
                *given,
                None if example.confidence is None else round(example.confidence, 4),
                example.before,
                example.after,
            ]

    def records(self) -> Iterator[dict[str, Any]]:
        columns = self.columns()
        return (dict(zip(columns, row, strict=True)) for row in self.rows())

    def write(self, path: StrPath) -> None:
        """The extension chooses .csv, .jsonl or .json; anything else has tabs."""
        kind, records = without_compression(path).lower().rpartition(".")[2], self.records()
        with atomic_write(path) as stream:
            if kind == "json":
                stream.write(json.dumps(list(records)).encode())
            elif kind == "jsonl":
                stream.writelines(f"{json.dumps(record)}\n".encode() for record in records)
            else:
                rows = chain([self.columns()], self.rows())
                stream.writelines(_delimited(rows, "," if kind == "csv" else "\t"))


def _delimited(rows: Iterator[list[Any]], delimiter: str) -> Iterator[bytes]:
    line = io.StringIO()
    writer = csv.writer(line, delimiter=delimiter, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_as_text, row))
        yield line.getvalue().encode(errors="backslashreplace")
        line.seek(0)
        line.truncate()


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

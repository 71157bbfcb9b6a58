"""Every error of an evaluation, a row each, for a spreadsheet or a script."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.metrics.tags import example_of
from tagger.evaluation.predictions import Predictions
from tagger.files import StrPath, atomic_write, without_compression
from tagger.formats.tabular.sheets import write_rows


class _Layer(NamedTuple):
    """The tags, or one layer: the gold values and each system's, as indices into `names`."""

    name: str
    names: Sequence[str]
    gold: Ints
    # None for a system that lacks the layer.
    systems: Sequence[Ints | None]
    # Whether any of the systems is wrong about each token.
    wrong: Flags
    confidence: Doubles | None = None


class ErrorList:
    def __init__(self, evaluator: Evaluator, systems: Sequence[Predictions]) -> None:
        self._gold = gold = replace(evaluator.gold, originals=())
        tags, names = [system.tags for system in systems], evaluator.numbers.names
        wrong = evaluator.scored & ~np.all([*map(evaluator.correct, tags)], axis=0)
        self._layers = [_Layer("tag", names, gold.tag_ids, tags, wrong, systems[0].confidence)]
        for name in systems[0].layers:
            layer, values = evaluator.layers[name], [system.layers.get(name) for system in systems]
            right = np.all([layer.correct(each) for each in values if each is not None], axis=0)
            self._layers.append(_Layer(name, layer.numbers.names, layer.truth, values, ~right))
        count = len(systems)
        others = ["against" if count == 2 else f"against_{n}" for n in range(1, count)]
        self._columns = ["file", "line", "sentence", "token", "word", "layer", "gold", "predicted"]
        self._columns += [*others, "confidence", "before", "after"]

    def rows(self) -> Iterator[list[Any]]:
        """In the order of the text. Sentences and their tokens count from 1."""
        wrong = np.column_stack([layer.wrong for layer in self._layers])
        for token, number in np.argwhere(wrong):
            layer, names, truth, systems, _, confidence = self._layers[number]
            example = example_of(self._gold, int(token), confidence)
            given = [
                None if ids is None or ids[token] < 0 else names[ids[token]] for ids in systems
            ]
            yield [
                *self._gold.file_and_line(token),
                example.sentence,
                int(token - self._gold.bounds[example.sentence - 1]) + 1,
                example.word,
                layer,
                names[truth[token]],
                *given,
                None if example.confidence is None else round(example.confidence, 4),
                example.before,
                example.after,
            ]

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self._columns, row, strict=True)) for row in self.rows())

    def write(self, path: StrPath) -> None:
        """The extension chooses .csv, .xlsx, .jsonl or .json; anything else has tabs."""
        kind = without_compression(path).lower().rpartition(".")[2]
        if kind not in ("json", "jsonl"):
            return write_rows(path, self._columns, ([*map(_cell, row)] for row in self.rows()))
        with atomic_write(path) as stream:
            records = self.records() if kind == "jsonl" else [[*self.records()]]
            stream.writelines(f"{json.dumps(record)}\n".encode() for record in records)


def _cell(value: object) -> str:
    return "" if value is None else str(value).encode(errors="backslashreplace").decode()

"""Score induced word classes, whose names say nothing about the gold tags that they stand for."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import UNLABELLED


@dataclass(frozen=True)
class Clustering:
    many_to_one: float
    one_to_one: float
    v_measure: float
    homogeneity: float
    completeness: float
    # The gold tag that each class most often has.
    mapping: dict[str, str]


def looks_induced(tags: Collection[str], gold_tags: Collection[str]) -> bool:
    return all(re.fullmatch(r"C\d+", tag) for tag in tags) and set(tags).isdisjoint(gold_tags)


def map_classes(
    names: list[str], truth: Ints, classes: Ints, tag_count: int
) -> tuple[Ints, Clustering]:
    """The gold tag that each of `names` most often has. The first `tag_count` are the gold tags."""
    cells = (classes.astype(np.int64) * tag_count + truth)[classes != UNLABELLED]
    table = np.bincount(cells, minlength=len(names) * tag_count).reshape(-1, tag_count)
    best = np.append(table.argmax(axis=1), UNLABELLED).astype(np.int32)
    mapping = {names[number]: names[best[number]] for number in np.flatnonzero(table.any(axis=1))}
    return best, _score(table[tag_count:], len(truth), mapping)


def _score(table: Longs, tokens: int, mapping: dict[str, str]) -> Clustering:
    """`table[class, tag]` counts those of the `tokens` that were given a class."""
    by_class, by_tag = _entropy(table.sum(axis=1)), _entropy(table.sum(axis=0))
    shared = max(by_class + by_tag - _entropy(table), 0)
    homogeneity = shared / by_tag if by_tag else 1.0
    completeness = shared / by_class if by_class else 1.0
    return Clustering(
        int(table.max(axis=1).sum()) / tokens,
        best_assignment(table) / tokens,
        2 * homogeneity * completeness / (homogeneity + completeness or 1),
        homogeneity,
        completeness,
        mapping,
    )


def _entropy(counts: Longs) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def best_assignment(table: Longs) -> int:
    """The greatest sum of cells of which no two share a row or a column.

    The Hungarian method: each row in turn gets a column by the cheapest chain of exchanges, which
    Dijkstra's search finds because the prices keep every cost from being negative.
    """
    gains = table if table.shape[0] <= table.shape[1] else table.T
    rows, columns = gains.shape
    row_prices, column_prices = np.zeros(rows), np.zeros(columns)
    owners = np.full(columns, -1)
    for newcomer in range(rows):
        distances, came_from = np.full(columns, np.inf), np.full(columns, -1)
        settled = np.zeros(columns, bool)
        row, column, reach = newcomer, -1, 0.0
        while row >= 0:
            offers = reach + row_prices[row] + column_prices - gains[row]
            closer = (offers < distances) & ~settled
            distances[closer], came_from[closer] = offers[closer], column
            column = int(np.where(settled, np.inf, distances).argmin())
            row, reach, settled[column] = owners[column], distances[column], True
        settled[column] = False
        row_prices[newcomer] -= reach
        row_prices[owners[settled]] -= reach - distances[settled]
        column_prices[settled] += reach - distances[settled]
        while column >= 0:
            earlier = came_from[column]
            owners[column] = owners[earlier] if earlier >= 0 else newcomer
            column = earlier
    [taken] = np.nonzero(owners >= 0)
    return int(gains[owners[taken], taken].sum())

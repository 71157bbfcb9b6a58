"""The student in PyTorch. `tagger.model.student.weights` describes the network."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad

from tagger.arrays import Ints

WIDTH, HIDDEN_UNITS = 64, 128


class Words(NamedTuple):
    """The word vectors of a batch, [position, row, unit], and the table's rows that made them."""

    vectors: Tensor
    used: Tensor
    rows: Tensor


class Student(nn.Module):
    """It scores the labels of several layers at once, side by side."""

    table: Tensor
    # For each row, the running mean of its squared gradient.
    squares: Tensor

    def __init__(self, rows: int, label_counts: Mapping[str, int]) -> None:
        super().__init__()
        ends = np.cumsum([0, *label_counts.values()]).tolist()
        self.layers = dict(zip(label_counts, map(slice, ends, ends[1:]), strict=False))
        self.register_buffer("table", 0.05 * torch.randn(rows, WIDTH))
        self.register_buffer("squares", torch.zeros(rows))
        self.convolution = nn.Linear(3 * WIDTH, WIDTH)
        self.gates = nn.Linear(WIDTH, WIDTH)
        # Some averages start out with a short memory, and some with a long one.
        self.gates.bias.data = torch.linspace(-2, 3, WIDTH)
        self.first_scores = nn.Linear(4 * WIDTH, ends[-1])
        self.hidden = nn.Linear(4 * WIDTH, HIDDEN_UNITS)
        self.second_scores = nn.Linear(HIDDEN_UNITS, ends[-1])

    def embed(self, grid: Ints, bags: Ints) -> Words:
        """`grid` holds numbers of `bags`, each of which lists rows of the table, padded with -1."""
        distinct, places = np.unique(grid, return_inverse=True)
        members = bags[distinct]
        listed = members[members >= 0]
        is_used = np.bincount(listed) > 0
        ends = np.append(0, np.cumsum((members >= 0).sum(axis=1)))
        used, listed, ends, places = (
            torch.from_numpy(array).to(self.table.device)
            for array in (np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[listed], ends, places)
        )
        rows = self.table.index_select(0, used).requires_grad_()
        sums = embedding_bag(listed, rows, ends, mode="sum", include_last_offset=True)
        return Words(sums.index_select(0, places.ravel()).view(*grid.shape, -1), used, rows)

    def contexts(self, vectors: Tensor, inside: Tensor) -> Tensor:
        """The context of every position but the first and last. `inside` is 0 at edges."""
        own, inside = vectors[1:-1], inside[1:-1, :, None]
        mixed = self.convolution(torch.cat([vectors[:-2], own, vectors[2:]], -1)).relu() * inside
        keep = self.gates(own).sigmoid() * inside
        new = mixed - keep * mixed
        # One pass serves both directions, with the reversed rows beside the others.
        both = RunningSum.apply(
            torch.cat([keep, keep.flip(0)], 1), torch.cat([new, new.flip(0)], 1)
        )
        before, after = pad(both[:-1], (0, 0, 0, 0, 1, 0)).chunk(2, 1)
        return torch.cat([own, mixed, before, after.flip(0)], -1).flatten(0, 1)

    def forward(
        self, contexts: Tensor, words: Tensor, doubt: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The first scores, the `words` in doubt, and their last scores, as [label, position].

        A word is in doubt if its best label in any layer leads by fewer nats than `doubt`.
        """
        first = _transposed(self.first_scores, contexts)
        close = torch.zeros_like(words)
        for labels in self.layers.values():
            scores = first.detach()[labels]
            close |= (scores - scores.amax(0) > -doubt).sum(0) > 1
        [doubtful] = torch.where(close & words)
        # Each new shape of matrix costs a compilation, so the count is rounded up.
        padded = pad(doubtful, (0, -len(doubtful) % 256))
        hidden = self.hidden(contexts.index_select(0, padded)).relu()
        second = _transposed(self.second_scores, hidden)[:, : len(doubtful)]
        return first, doubtful, first.index_select(1, doubtful) + second


def _transposed(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """A softmax over few labels is far quicker with the words along the rows."""
    return torch.addmm(layer.bias[:, None], layer.weight, inputs.T).float()


class RunningSum(torch.autograd.Function):
    """`sums[t] = keep[t] * sums[t - 1] + new[t]`. Autograd would keep a graph node for each t."""

    @staticmethod
    def forward(context: Any, keep: Tensor, new: Tensor) -> Tensor:
        sums = new.clone()
        for (earlier, later), kept in zip(pairwise(sums.unbind()), keep[1:].unbind(), strict=True):
            later.addcmul_(kept, earlier)
        context.save_for_backward(keep, sums)
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        keep, sums = context.saved_tensors
        of_new = gradients[0].clone(memory_format=torch.contiguous_format)
        steps = zip(pairwise(of_new.unbind()), keep[1:].unbind(), strict=True)
        for (earlier, later), kept in reversed([*steps]):
            earlier.addcmul_(kept, later)
        return pad(of_new[1:] * sums[:-1], (0, 0, 0, 0, 1, 0)), of_new

"""The student in PyTorch. `tagger.model.rescorers.student.weights` describes the network."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad

from tagger.arrays import Ints

WIDTH, HIDDEN_UNITS = 64, 128
# Paddings that add one position.
AT_START, AT_END = (0, 0, 0, 0, 1, 0), (0, 0, 0, 0, 0, 1)


class Words(NamedTuple):
    """The word vectors of a batch, [position, row, unit], and the table's rows that made them."""

    vectors: Tensor
    used: Tensor
    rows: Tensor


class Scores(NamedTuple):
    """A layer's scores as [label, position]: of every word, and at last of those in doubt."""

    first: Tensor
    last: Tensor


class Student(nn.Module):
    """It has a head for each layer, and they share all the rest."""

    table: Tensor
    # For each row, the running mean of its squared gradient.
    squares: Tensor

    def __init__(self, rows: int, label_counts: Mapping[str, int]) -> None:
        super().__init__()
        self.register_buffer("table", 0.05 * torch.randn(rows, WIDTH))
        self.register_buffer("squares", torch.zeros(rows))
        # A word's part in the convolutions of the next word, itself and the last, and its gates.
        self.projection = nn.Linear(WIDTH, 4 * WIDTH)
        self.projection.weight.data[: 3 * WIDTH] /= 3**0.5
        # Some averages start out with a short memory, and some with a long one.
        self.projection.bias.data = pad(torch.linspace(-2, 3, WIDTH), (3 * WIDTH, 0))
        self.hidden = nn.Linear(4 * WIDTH, HIDDEN_UNITS)
        self.first_scores, self.second_scores = (
            nn.ModuleDict({name: nn.Linear(inputs, n) for name, n in label_counts.items()})
            for inputs in (4 * WIDTH, HIDDEN_UNITS)
        )

    def embed(self, grid: Ints, bags: Ints) -> Words:
        """`grid` holds numbers of `bags`, each of which lists rows of the table, padded with -1."""
        distinct, places = np.unique(grid, return_inverse=True)
        members = bags[distinct]
        listed = members[members >= 0]
        is_used = np.bincount(listed) > 0
        ends = np.append(0, np.cumsum((members >= 0).sum(axis=1)))
        used, indices, offsets, order = (
            torch.from_numpy(array).to(self.table.device)
            for array in (np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[listed], ends, places)
        )
        rows = self.table.index_select(0, used).requires_grad_()
        sums = embedding_bag(indices, rows, offsets, mode="sum", include_last_offset=True)
        return Words(sums.index_select(0, order.ravel()).view(*grid.shape, -1), used, rows)

    def contexts(self, vectors: Tensor, inside: Tensor) -> Tensor:
        """The context of every position but the first and last. `inside` is 0 at edges."""
        projected = self.projection(vectors)
        return Contexts.apply(vectors, projected, inside[1:-1, :, None]).flatten(0, 1)

    def forward(
        self, contexts: Tensor, words: Tensor, layers: Sequence[str], doubt: float
    ) -> tuple[Tensor, dict[str, Scores]]:
        """Which of the `words` are in doubt, and the scores of those layers.

        A word is in doubt if its best label in any of them leads by fewer nats than `doubt`.
        """
        first = {name: _transposed(self.first_scores[name], contexts) for name in layers}
        close = torch.zeros_like(words)
        for scores in map(Tensor.detach, first.values()):
            close |= (scores - scores.amax(0)).add_(doubt).relu_().sum(0) > doubt
        # Each new shape of matrix costs a compilation, so a few more words round the count up.
        count = min(math.ceil(int((close & words).sum()) / 256) * 256, len(words))
        doubtful = (close & words).byte().argsort(descending=True, stable=True)[:count]
        hidden = self.hidden(contexts.index_select(0, doubtful)).relu()
        asked = close[doubtful]
        return doubtful, {
            name: Scores(
                scores,
                scores.index_select(1, doubtful)
                + asked * _transposed(self.second_scores[name], hidden),
            )
            for name, scores in first.items()
        }


def _transposed(layer: nn.Module, inputs: Tensor) -> Tensor:
    """A softmax over few labels is far quicker with the words along the rows."""
    weight, bias = layer.parameters()
    return torch.addmm(bias[:, None], weight, inputs.T).float()


class Contexts(torch.autograd.Function):
    """The convolution and the running averages. Autograd would spend most of its time on copies."""

    @staticmethod
    def forward(saved: Any, vectors: Tensor, projected: Tensor, inside: Tensor) -> Tensor:
        to_next, to_own, to_last, gates = projected.chunk(4, -1)
        contexts = torch.empty_like(projected[1:-1])
        own, mixed, before, after = contexts.chunk(4, -1)
        own.copy_(vectors[1:-1])
        torch.add(to_next[:-2], to_own[1:-1], out=mixed).add_(to_last[2:]).relu_().mul_(inside)
        keep = gates[1:-1].sigmoid().mul_(inside)
        before[0] = after[-1] = 0
        mixtures, keeps = mixed.unbind(), keep.unbind()
        for averages, step in (before.unbind(), 1), (after.unbind(), -1):
            for at in range(len(averages))[::step][:-1]:
                torch.lerp(mixtures[at], averages[at], keeps[at], out=averages[at + step])
        saved.save_for_backward(contexts, keep)
        return contexts

    @staticmethod
    def backward(saved: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        contexts, keep = saved.saved_tensors
        _, mixed, before, after = contexts.chunk(4, -1)
        of_own, of_mixed, of_before, of_after = gradients[0].chunk(4, -1)
        # Of each average once it has taken in the word at a position.
        of_before, of_after = pad(of_before[1:], AT_END), pad(of_after[:-1], AT_START)
        keeps = keep.unbind()
        for averages, step in (of_before.unbind(), -1), (of_after.unbind(), 1):
            for at in range(len(averages))[::step][:-1]:
                averages[at + step].addcmul_(averages[at], keeps[at])
        of_projected = contexts.new_zeros(len(keep) + 2, *contexts.shape[1:])
        to_next, to_own, to_last, of_gates = of_projected.chunk(4, -1)
        taken = 1 - keep
        of_keep = (before - mixed).mul_(of_before).addcmul_(after - mixed, of_after)
        torch.mul(of_keep.mul_(keep), taken, out=of_gates[1:-1])
        of_mixed = taken.mul_(of_before.add_(of_after)).add_(of_mixed).mul_(mixed.sign())
        to_next[:-2] = to_own[1:-1] = to_last[2:] = of_mixed
        return pad(of_own, (0, 0, 0, 0, 1, 1)), of_projected, None

"""Turn the PyTorch student into integers.

Each activation gets as many steps per unit as let nearly all its values in a sample fit a byte.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from tagger.arrays import Longs
from tagger.model.rescorers.student.weights import (
    GATE_STEPS,
    MAX_BIAS,
    SCALE_BITS,
    STEPS_PER_NAT,
    AnalysisHead,
    Dense,
    StudentWeights,
)
from tagger.training.distill.assembly import Analyses
from tagger.training.distill.student import WIDTH, Student

# The share of a sample's values that must fit. The rest are clipped.
COVERED = 0.9999


@torch.no_grad()
def quantize(
    student: Student, keys: Longs, contexts: Tensor, layer: str, analyses: Analyses | None
) -> StudentWeights:
    """A student whose tags are the labels of that layer, scaled to suit a sample of `contexts`."""
    vectors, mixed = contexts[:, :WIDTH], contexts[:, WIDTH : 2 * WIDTH]
    vector_steps = _steps(vectors, 127)
    table = (student.table * vector_steps).round().clamp(-127, 127).numpy().astype(np.int8)

    # The neighbours' parts are centred, and the word's own part makes up for that.
    parts, biases = student.projection.weight[: 3 * WIDTH], student.projection.bias[: 3 * WIDTH]
    before, _, after = (parts @ vectors.mean(0) + biases).split(WIDTH)
    biases = biases + torch.cat([-before, before + after, -after])
    part_steps = _steps(vectors @ parts.T + biases, 127).view(3, WIDTH).amin(0)
    mixed_steps = torch.minimum(part_steps, _steps(mixed, 255))
    projection = _dense(
        student.projection.weight,
        torch.cat([biases, student.projection.bias[3 * WIDTH :]]),
        vector_steps,
        torch.cat([mixed_steps.repeat(3), torch.full([WIDTH], GATE_STEPS)]),
    )

    context_steps = torch.cat([vector_steps, mixed_steps.repeat(3)])
    hidden_steps = _steps(student.hidden(contexts).relu(), 255)
    hidden = _dense(student.hidden.weight, student.hidden.bias, context_steps, hidden_steps)

    def head(labels: Mapping[str, Longs | slice]) -> tuple[Dense, Dense]:
        """A unit's score is the sum of those of its labels, one from each layer."""

        def scores(heads: nn.ModuleDict, steps: Tensor, shifted: int) -> Dense:
            chosen = [[p[ids] for p in heads[name].parameters()] for name, ids in labels.items()]
            sums = (torch.stack(each).sum(0) for each in zip(*chosen, strict=True))
            # A softmax ignores what all its units share, so that need not use up any steps.
            weights, bias = (each - each.mean(0) for each in sums)
            return _dense(weights, bias, steps, torch.full([len(bias)], STEPS_PER_NAT), shifted)

        first = scores(student.first_scores, context_steps, WIDTH)
        return first, scores(student.second_scores, hidden_steps, 0)

    first, second = head({layer: slice(None)})
    analysis_head = analyses and AnalysisHead(analyses.rows, *head(analyses.labels))
    return StudentWeights(keys, table, projection, first, hidden, second, analysis_head)


def _steps(values: Tensor, largest: int) -> Tensor:
    """For each column, the steps per unit at which it reaches `largest`."""
    return largest / values.abs().quantile(COVERED, dim=0).clamp(min=0.5)


def _dense(
    weights: Tensor, biases: Tensor, input_steps: Tensor, output_steps: Tensor, shifted: int = WIDTH
) -> Dense:
    """The first `shifted` inputs are a word's vector, which the kernels move up by 128."""
    exact = (weights / input_steps * output_steps[:, None]).double().numpy()
    step = (np.abs(exact).max(axis=1) / 127).clip(2e-5, 1)
    rounded = (exact / step[:, None]).round().clip(-127, 127)
    # The half makes the kernels' shift round to the nearest.
    bias = ((biases * output_steps).numpy() + 0.5) / step - 128 * rounded[:, :shifted].sum(axis=1)
    return Dense(
        rounded.astype(np.int8),
        bias.round().clip(-MAX_BIAS, MAX_BIAS).astype(np.int32),
        (step * 2**SCALE_BITS).round().astype(np.int32),
    )

"""Train the student on the teacher's probabilities and on the gold tags."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from tagger.arrays import Ints, Longs
from tagger.files import StrPath
from tagger.model.rescorers.student.weights import DOUBT, StudentWeights
from tagger.training.distill.assembly import Analyses, TrainingText
from tagger.training.distill.examples import EDGE, Examples, Grid, bags_of, lay_out
from tagger.training.distill.labelling import TAG, Labelled
from tagger.training.distill.optimization import (
    Listener,
    Progress,
    Report,
    Saved,
    best_device,
    fingerprint,
    mixed_precision,
    resumable_steps,
    seeded,
)
from tagger.training.distill.quantization import quantize
from tagger.training.distill.student import Student, Words

PASSES = 12
# A pass is shuffled and packed in parts of about this many tokens.
PART_TOKENS = 200_000
# Gold is added to the teacher's text in this proportion, as far as so many repeats a pass allow.
GOLD_SHARE, MAX_GOLD_REPEATS = 0.09, 6
# The last steps have several times as much gold.
LATE, LATE_GOLD = 0.85, 3.5
RATE, WEIGHT_DECAY = 5e-3, 0.01
ROW_RATE, ROW_DECAY, ROW_MEMORY = 1e-2, 0.02, 0.995
WARM_UP_STEPS = 50
# The hidden layer learns from more words than it will be asked about.
TRAINING_DOUBT = DOUBT + 2
# The weights of the other layers beside the tag, and of first scores that have a second.
OTHER_LAYER_WEIGHT = FIRST_SCORE_WEIGHT = 0.5
# Each label costs time, so a layer with n times as many as this is trained at every nth step.
LABELS_PER_STEP = 64
CALIBRATION_SENTENCES = 3000


def train_student(
    text: TrainingText, work: StrPath | None, listener: Listener, seed: int = 0
) -> "StudentTrainer":
    corpus, soft = text.labelled
    arrays = corpus.word_ids, corpus.bounds, *chain.from_iterable(soft.values())
    key = fingerprint(corpus.words, text.gold_sentences, text.public_words, PASSES, seed, *arrays)
    trainer = StudentTrainer(*text, seed)
    trainer.train(
        Saved(work, f"student-{key}"),
        lambda done, total: listener(Progress("Training the student", done, total)),
    )
    return trainer


class StudentTrainer:
    def __init__(self, text: Labelled, gold_sentences: int, public_words: int, seed: int) -> None:
        self.text, self.gold_sentences, self.seed = text, gold_sentences, seed
        self.examples = Examples(text, public_words)
        corpus = text.corpus
        names = {TAG: corpus.tags} | {name: layer.values for name, layer in corpus.layers.items()}
        sizes = {name: len(names[name]) for name in text.soft}
        self.periods = {name: math.ceil(size / LABELS_PER_STEP) for name, size in sizes.items()}
        self.periods[TAG] = 1
        self.device = best_device()
        with seeded(seed):
            self.student = Student(len(self.examples.keys) + 1, sizes).to(self.device)

    def train(self, saved: Saved, report: Report) -> None:
        bounds, gold_count = self.text.corpus.bounds, self.gold_sentences
        gold_tokens, raw_tokens = int(bounds[gold_count]), int(bounds[-1] - bounds[gold_count])
        repeats = min(max(GOLD_SHARE * raw_tokens / gold_tokens, 1), MAX_GOLD_REPEATS)
        parts = min(math.ceil(raw_tokens / PART_TOKENS), len(bounds) - 1 - gold_count)
        total = PASSES * parts
        optimizer = torch.optim.AdamW(
            self.student.parameters(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
        )
        order = None
        for turn in resumable_steps(total, self.student, optimizer, saved, report):
            if order is None or turn % parts == 0:
                shuffler = np.random.default_rng([self.seed, 0, turn // parts])
                order = shuffler.permutation(len(bounds) - 1 - gold_count)
            random = np.random.default_rng([self.seed, 1, turn])
            wanted = gold_count * repeats / parts * (LATE_GOLD if turn >= LATE * total else 1)
            gold = random.choice(gold_count, math.ceil(wanted))
            sentences = np.append(gold_count + order[turn % parts :: parts], gold)
            grids = [*self.examples.grids(random.permutation(sentences), random)]
            for number, grid in enumerate(grids):
                step = turn * len(grids) + number + 1
                pace = min(step / WARM_UP_STEPS, 1) * (1 - (turn + number / len(grids)) / total)
                optimizer.param_groups[0]["lr"] = RATE * pace
                words = self._backpropagate(grid, step)
                optimizer.step()
                optimizer.zero_grad()
                self._step_rows(words, ROW_RATE * pace, step)
            self.student.table *= 1 - len(grids) * ROW_RATE * ROW_DECAY * (1 - turn / total)

    @torch.no_grad()
    def quantized(self, layer: str = TAG, analyses: Analyses | None = None) -> StudentWeights:
        """A student for any layer whose probabilities were kept. All have the same lower part."""
        self.student.cpu()
        random, count = np.random.default_rng(0), len(self.text.corpus.bounds) - 1
        grids = self.examples.grids(random.choice(count, CALIBRATION_SENTENCES), random)
        bags = self.examples.bags
        contexts = torch.cat(
            [self._contexts(grid, bags)[1][torch.from_numpy(grid.tokens >= 0)] for grid in grids]
        )
        return quantize(self.student, self.examples.keys, contexts, layer, analyses)

    @torch.no_grad()
    def tags(self, sentences: Sequence[Sequence[str]]) -> Longs:
        """Each word's likeliest tag, in floating point. This checks the compiled student."""
        words = [*chain.from_iterable(sentences)]
        bags, lengths = bags_of(words, self.examples.keys), np.array([*map(len, sentences)])
        tags = np.zeros(len(words), np.int64)
        for grid in lay_out(2 * np.arange(len(words)), np.arange(len(words)), lengths):
            present = grid.tokens >= 0
            _, contexts = self._contexts(grid, bags)
            doubtful, scores = self.student(contexts, torch.from_numpy(present), [TAG], DOUBT)
            best = scores[TAG].first.index_copy(1, doubtful, scores[TAG].last).argmax(0)
            tags[grid.tokens[present]] = best[present]
        return tags

    def _contexts(self, grid: Grid, bags: Ints) -> tuple[Words, Tensor]:
        words = self.student.embed(grid.bags, bags)
        inside = torch.from_numpy(grid.bags != EDGE).to(words.vectors)
        return words, self.student.contexts(words.vectors, inside)

    def _backpropagate(self, grid: Grid, step: int) -> Words:
        present = torch.from_numpy(grid.tokens >= 0).to(self.device)
        layers = [name for name, period in self.periods.items() if step % period == 0]
        with mixed_precision(self.device):
            words, contexts = self._contexts(grid, self.examples.bags)
            doubtful, scores = self.student(contexts, present, layers, TRAINING_DOUBT)
        asked = torch.zeros_like(present).index_fill(0, doubtful, True)
        weights = present * torch.where(asked, FIRST_SCORE_WEIGHT, 1)
        losses = []
        for name, (first, last) in scores.items():
            labels, shares = (
                torch.from_numpy(array[grid.tokens].T).to(self.device)
                for array in self.text.soft[name]
            )
            loss = _cross_entropy(first, labels, shares * weights)
            loss += _cross_entropy(last, labels[:, doubtful], (shares * present)[:, doubtful])
            losses.append(loss if name == TAG else OTHER_LAYER_WEIGHT * loss)
        (torch.stack(losses).sum() / grid.bags.size).backward()
        return words

    @torch.no_grad()
    def _step_rows(self, words: Words, rate: float, step: int) -> None:
        """RMSProp with one step size a row, which touches only the rows that the batch used."""
        gradients, squares = words.rows.grad, self.student.squares
        assert gradients is not None
        squares *= ROW_MEMORY
        squares.index_add_(0, words.used, gradients.square().mean(1), alpha=1 - ROW_MEMORY)
        sizes = (squares[words.used] / (1 - ROW_MEMORY**step) + 1e-14).rsqrt()
        moved = words.rows.addcmul_(gradients, sizes[:, None], value=-rate)
        self.student.table.index_copy_(0, words.used, moved)


def _cross_entropy(scores: Tensor, labels: Tensor, shares: Tensor) -> Tensor:
    """`labels` and `shares` are [rank, position]."""
    return -(scores.log_softmax(0).gather(0, labels.long()) * shares).sum()

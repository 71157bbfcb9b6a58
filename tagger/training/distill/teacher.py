"""The teacher: a pretrained encoder, fine-tuned to label every layer of a corpus."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import UNLABELLED
from tagger.training.distill.encoders import load_encoder
from tagger.training.distill.optimization import (
    Report,
    Saved,
    best_device,
    has_bfloat16,
    mixed_precision,
    resumable_steps,
    seeded,
)

Sentences = Sequence[Sequence[str]]

# A longer word keeps its two ends, which is where the heads look.
MAX_WORD_PIECES = 10
LABELS_KEPT = 3
# Batches of this size stay in the processor's cache. A GPU takes many times as much.
LABELLING_PIECES = {"cpu": 768, "mps": 4_096, "cuda": 16_384}
ENCODER_RATE, HEAD_RATE = 1e-4, 2e-3


class SoftLabels(NamedTuple):
    """Each word's likeliest labels, best first. Both arrays are (words, LABELS_KEPT)."""

    labels: Ints
    probabilities: NDArray[np.float16]


class Window(NamedTuple):
    """Pieces that the encoder reads together, and the words that take their labels from them."""

    pieces: list[int]
    words: range
    # Where each of those words starts among the pieces, and where the last one ends.
    bounds: Longs


class Teacher(nn.Module):
    def __init__(self, encoder: str, label_counts: Mapping[str, int]) -> None:
        super().__init__()
        with seeded(0):
            self.tokenizer, self.encoder, self.window = load_encoder(encoder)
            width = 2 * self.encoder.config.hidden_size
            self.heads = nn.ModuleDict({k: nn.Linear(width, n) for k, n in label_counts.items()})
        self.encoder.get_input_embeddings().requires_grad_(False)
        self.device = best_device()
        self.to(self.device)

    def fine_tune(
        self,
        sentences: Sentences,
        labels: Mapping[str, Ints],
        saved: Saved,
        report: Report,
        effort: float = 1,
    ) -> None:
        """Learn each layer's `labels`, one a word. A trained teacher needs less `effort`."""
        random = np.random.default_rng(0)
        gold = {name: torch.tensor(ids, device=self.device).long() for name, ids in labels.items()}
        labelled = np.max([*labels.values()], axis=0) != UNLABELLED
        windows = [window for window in self._windows(sentences) if labelled[window.words].any()]
        pieces = sum(len(window.pieces) for window in windows)
        # A small corpus needs more passes in smaller batches, to make enough steps.
        epochs = max(2, round(effort * 4 * (250_000 / pieces) ** 0.25))
        size = 640 if pieces > 50_000 else 320
        batches = [b for _ in range(epochs) for b in _batches(windows, size, random)]
        self.float().train()
        groups = [
            [p for p in self.encoder.parameters() if p.requires_grad],
            self.heads.parameters(),
        ]
        optimizer = torch.optim.AdamW([{"params": group} for group in groups], fused=True)
        warm_up = max(1, len(batches) // 15)
        for step in resumable_steps(len(batches), self, optimizer, saved, report):
            pace = min((step + 1) / warm_up, 1) * (1 - step / len(batches))
            for group, rate in zip(optimizer.param_groups, (ENCODER_RATE, HEAD_RATE), strict=True):
                group["lr"] = rate * pace
            with seeded(step), mixed_precision(self.device):
                words, scores = self(batches[step])
            losses = [
                cross_entropy(
                    scores[name].float(), ids[words], ignore_index=UNLABELLED, reduction="sum"
                )
                for name, ids in gold.items()
            ]
            (torch.stack(losses).sum() / size).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
        self.eval()
        if has_bfloat16(self.device):
            self.bfloat16()

    @torch.inference_mode()
    def label(self, sentences: Sentences, report: Callable[[int], object]) -> dict[str, SoftLabels]:
        """`report` is told how many words are done."""
        done = 0
        shape = sum(map(len, sentences)), LABELS_KEPT
        layers = {
            name: SoftLabels(np.zeros(shape, np.int32), np.zeros(shape, np.float16))
            for name in self.heads
        }
        for batch in _batches([*self._windows(sentences)], LABELLING_PIECES[self.device.type]):
            words, scores = self(batch)
            for name, (labels, probabilities) in layers.items():
                kept = min(LABELS_KEPT, scores[name].shape[1])
                best = scores[name].float().softmax(1).topk(kept)
                labels[words, :kept] = best.indices.cpu().numpy()
                probabilities[words, :kept] = best.values.cpu().numpy()
            report(done := done + len(words))
        return layers

    def forward(self, batch: Sequence[Window]) -> tuple[Longs, dict[str, Tensor]]:
        """The numbers of the batch's words, and their scores for each layer's labels."""
        width = max(len(window.pieces) for window in batch)
        pieces = np.full((len(batch), width), self.tokenizer.pad_token_id or 0)
        present = np.zeros(pieces.shape, np.int64)
        ends = []
        for row, window in enumerate(batch):
            pieces[row, : len(window.pieces)] = window.pieces
            present[row, : len(window.pieces)] = 1
            ends.append(np.stack([window.bounds[:-1], window.bounds[1:] - 1], 1) + row * width)
        ids, mask, ends_of_words = (
            torch.from_numpy(array).to(self.device)
            for array in (pieces, present, np.concatenate(ends))
        )
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        vectors = states.flatten(0, 1)[ends_of_words].flatten(1)
        words = np.fromiter(chain.from_iterable(window.words for window in batch), np.int64)
        return words, {name: head(vectors) for name, head in self.heads.items()}

    def _windows(self, sentences: Sentences) -> Iterator[Window]:
        """One window a sentence, or for a long one several, which overlap to give context."""
        pieces_of = self._pieces([*{word: None for words in sentences for word in words}])
        opening, closing = self._marks()
        margin, offset = self.window // 6, 0
        for words in sentences:
            pieces = [piece for word in words for piece in pieces_of[word]]
            bounds = np.cumsum([0, *(len(pieces_of[word]) for word in words)])
            first = 0
            while first < len(words):
                start = max(0, int(bounds[first]) - margin)
                stop = min(len(pieces), start + self.window)
                reach = stop if stop == len(pieces) else stop - margin
                last = int(np.searchsorted(bounds, reach, "right")) - 1
                yield Window(
                    [*opening, *pieces[start:stop], *closing],
                    range(offset + first, offset + last),
                    bounds[first : last + 1] - start + len(opening),
                )
                first = last
            offset += len(words)

    def _pieces(self, words: list[str]) -> dict[str, list[int]]:
        split = self.tokenizer(
            [[word] for word in words], is_split_into_words=True, add_special_tokens=False
        )["input_ids"]
        half = MAX_WORD_PIECES // 2
        # A tokenizer drops characters that it cannot spell, which may leave nothing.
        nothing = [self.tokenizer.unk_token_id or 0]
        return {
            word: pieces[:half] + pieces[half:][-half:] or nothing
            for word, pieces in zip(words, split, strict=True)
        }

    def _marks(self) -> tuple[list[int], list[int]]:
        """The special pieces that the encoder expects before and after a text."""
        sample = self.tokenizer("a", return_special_tokens_mask=True)
        pieces, special = sample["input_ids"], sample["special_tokens_mask"]
        return pieces[: special.index(0)], pieces[len(pieces) - special[::-1].index(0) :]


def _batches(
    windows: Sequence[Window], size: int, random: np.random.Generator | None = None
) -> list[list[Window]]:
    """Windows of like length, about `size` pieces at a time, shuffled if `random` is given."""
    lengths = np.array([len(window.pieces) for window in windows], float)
    if random:
        lengths *= random.uniform(0.85, 1.15, len(lengths))
    batches: list[list[Window]] = []
    filled = size
    for number in np.argsort(lengths, kind="stable"):
        if filled >= size:
            batches.append([])
            filled = 0
        batches[-1].append(windows[number])
        filled += len(windows[number].pieces)
    return [batches[i] for i in random.permutation(len(batches))] if random else batches

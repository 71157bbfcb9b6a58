"""What the teacher's and the student's training have in common: a device, and checkpoints.

Each file in the work folder is named by a hash of all that went into it. A changed input so changes
the name, and a stale result is never read.
"""

import hashlib
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from tagger.errors import TaggerError
from tagger.files import StrPath, atomic_write

# It is told how much is done, and of how much.
Report = Callable[[int, int], object]
SECONDS_BETWEEN_CHECKPOINTS = 120.0


class Progress(NamedTuple):
    stage: str
    # In the stage's own units. A `total` of 0 means that it is not known.
    done: int = 0
    total: int = 0


Listener = Callable[[Progress], object]


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Where it must be emulated, bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Only oneDNN uses a processor's bfloat16 instructions. The second name is ARM's.
    native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "bf16")))
    return device.type == "cpu" and native and torch.backends.mkldnn.is_available()


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16) if has_bfloat16(device) else nullcontext()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make the block repeatable, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def fingerprint(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode()
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:20]


class Saved:
    """One file of tensors and plain values. With no folder, nothing is kept."""

    def __init__(self, folder: StrPath | None, name: str) -> None:
        self.path = None if folder is None else Path(folder, f"{name}.pt")
        self._written = time.monotonic()

    def read(self) -> Any:
        """None if it is not there."""
        if self.path is None or not self.path.exists():
            return None
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, LookupError, pickle.UnpicklingError) as error:
            raise TaggerError(f"{self.path}: damaged; delete it and run again") from error

    def write(self, value: Any) -> None:
        if self.path is not None:
            with atomic_write(self.path, make_folders=True) as stream:
                torch.save(value, stream)
        self._written = time.monotonic()

    def write_if_due(self, value: Callable[[], Any]) -> None:
        if time.monotonic() - self._written >= SECONDS_BETWEEN_CHECKPOINTS:
            self.write(value())


def resumable_steps(
    count: int, model: nn.Module, optimizer: Optimizer, saved: Saved, report: Report
) -> Iterator[int]:
    """The numbers of the steps that are still to take. Their results are saved now and then."""
    done = 0
    if state := saved.read():
        done = state["done"]
        model.load_state_dict(state["model"], strict=False)
        if done < count:
            optimizer.load_state_dict(state["optimizer"])

    def snapshot() -> dict[str, object]:
        frozen = {name for name, weights in model.named_parameters() if not weights.requires_grad}
        learned = {name: value for name, value in model.state_dict().items() if name not in frozen}
        moments = optimizer.state_dict() if done < count else None
        return {"done": done, "model": learned, "optimizer": moments}

    report(done, count)
    while done < count:
        yield done
        done += 1
        if done == count:
            saved.write(snapshot())
        else:
            saved.write_if_due(snapshot)
        report(done, count)

"""Where a distillation keeps what it has finished, so that a stopped run can go on.

Each file is named by a hash of all that went into it. A changed input so changes the name, and a
stale result is never read.
"""

import hashlib
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tagger.errors import TaggerError
from tagger.files import StrPath, atomic_write

SECONDS_BETWEEN_CHECKPOINTS = 120.0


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

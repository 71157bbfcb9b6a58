"""What a distillation tells its caller: how far it has come, and what it found."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str
    # In the stage's own units. A `total` of 0 means that it is not known.
    done: int = 0
    total: int = 0


Listener = Callable[[Progress], object]


class Comparison(NamedTuple):
    """Accuracies on the gold `tokens` that a distillation held out."""

    tokens: int
    # The HMM of the other gold sentences, and the same after `refine` on the raw text.
    plain: float
    refined: float
    teacher: float
    student: float

    @property
    def winner(self) -> str:
        """The kind of model that is kept. In a tie it is not the student."""
        return max(("refined", "plain", "student"), key=self._asdict().__getitem__)

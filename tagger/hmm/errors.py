"""The errors of Markov models."""

from tagger.errors import TaggerError


class HMMError(TaggerError, ValueError):
    """A table, sequence or option that does not fit the model."""


class ImpossibleSequenceError(HMMError):
    """A sequence of probability zero, which has no path and no posteriors."""

    def __init__(self, which: str = "the sequence") -> None:
        super().__init__(which)

    def __str__(self) -> str:
        return (
            f"{self.args[0]} is impossible under this model: every path meets a zero in the "
            "tables. forward() shows where; estimating with smoothing avoids such zeros"
        )

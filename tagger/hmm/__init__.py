"""Markov chains and hidden Markov models. Nothing here knows about words.

Names are imported on first use, because tagging passes through this package and needs none.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagger.hmm.baum_welch import Fit as Fit
    from tagger.hmm.chain import MarkovChain as MarkovChain
    from tagger.hmm.dense import expected_counts as expected_counts
    from tagger.hmm.distributions import SufficientStatistics as SufficientStatistics
    from tagger.hmm.errors import HMMError as HMMError
    from tagger.hmm.errors import ImpossibleSequenceError as ImpossibleSequenceError
    from tagger.hmm.model import HMM as HMM
    from tagger.hmm.profile import Alignment as Alignment
    from tagger.hmm.profile import ProfileHMM as ProfileHMM
    from tagger.hmm.sampling import Sample as Sample
    from tagger.hmm.trellis import Path as Path
    from tagger.hmm.trellis import Trellis as Trellis

_MODULES = {
    "Alignment": "profile",
    "SufficientStatistics": "distributions",
    "Fit": "baum_welch",
    "HMM": "model",
    "HMMError": "errors",
    "ImpossibleSequenceError": "errors",
    "MarkovChain": "chain",
    "Path": "trellis",
    "ProfileHMM": "profile",
    "Sample": "sampling",
    "Trellis": "trellis",
    "expected_counts": "dense",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})

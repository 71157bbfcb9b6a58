"""Markov chains and hidden Markov models. Nothing here knows about words."""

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

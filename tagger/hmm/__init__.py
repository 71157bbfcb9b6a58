"""Markov chains and hidden Markov models. Nothing here knows about words."""

from tagger.errors import HMMError as HMMError
from tagger.errors import ImpossibleSequenceError as ImpossibleSequenceError
from tagger.hmm.baum_welch import Fit as Fit
from tagger.hmm.chain import MarkovChain as MarkovChain
from tagger.hmm.dense import expected_counts as expected_counts
from tagger.hmm.model import HMM as HMM
from tagger.hmm.model import Sample as Sample
from tagger.hmm.profile import Alignment as Alignment
from tagger.hmm.profile import ProfileHMM as ProfileHMM
from tagger.hmm.tables import SufficientStatistics as SufficientStatistics
from tagger.hmm.trellis import Path as Path
from tagger.hmm.trellis import Trellis as Trellis

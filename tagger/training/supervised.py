"""Train a model from tagged sentences."""

import numpy as np

from tagger.corpus.formats import TagColumn
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.errors import CorpusError
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters
from tagger.model.settings import Settings
from tagger.text import learn_habits
from tagger.training.counting import count_corpus, with_plain_quote
from tagger.training.guessing import train_guesser

# A smaller share of unlabelled tokens teaches too little to be worth the time, and is passed over.
FEW_GAPS = 0.01


def train(corpus: IndexedCorpus, column: TagColumn, settings: Settings, name: str) -> Parameters:
    """Estimate a model. `name` is what an error calls the corpus."""
    if not len(corpus.word_ids):
        raise CorpusError(f"{name}: there are no sentences to train on")
    if not corpus.tags:
        where = f"its {column} column is empty" if column else "no word has a tag"
        raise CorpusError(
            f"{name}: {where}. Choose another column with --column, or learn from untagged "
            "text with `tagger refine` or `tagger induce`"
        )
    counts = count_corpus(corpus, settings)
    guesser = train_guesser(counts, settings)
    parameters = Parameters(
        with_plain_quote(counts),
        guesser,
        Lexicon.of({}, counts.tags),
        settings,
        learn_habits(corpus),
        column,
    )
    if np.mean(corpus.tag_ids == UNLABELLED) < FEW_GAPS:
        return parameters
    from tagger.training.hidden_tags import learn_hidden_tags

    return learn_hidden_tags(parameters, corpus)

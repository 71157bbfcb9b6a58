"""Splitting running text into sentences and words, in the manner of a training corpus."""

from tagger.text.habits import Habits
from tagger.text.learning import learn_habits
from tagger.text.tokenizer import Tokenizer

__all__ = ["Habits", "Tokenizer", "learn_habits"]

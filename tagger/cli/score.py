"""`tagger score`."""

import math
import sys

from tagger.api import Tagger
from tagger.cli.options import Encoding, Files, From, ModelName
from tagger.cli.terminal import reading, tell
from tagger.corpus.columns import sentence_texts
from tagger.corpus.reader import read_corpus


def score(
    files: Files = None, model: ModelName = None, format: From = None, encoding: Encoding = "utf-8"
) -> None:
    """Print each sentence's natural-log probability, its length and its text; then perplexity."""
    corpus = read_corpus(*files or ["-"], format=format, encoding=encoding)
    tagger = Tagger.load(model)
    total, words, sentences = 0.0, 0, 0
    with reading(corpus, "Scoring", shown=not sys.stdout.isatty()):
        for batch in corpus.batches(tagger.tokenizer):
            scores = tagger.language_model.log_probabilities(batch).tolist()
            lengths = (batch.bounds[1:] - batch.bounds[:-1]).tolist()
            rows = zip(scores, lengths, sentence_texts(batch).strings(), strict=True)
            lines = (
                f"{score:.4f}\t{size}\t{' '.join(text.split())}\n" for score, size, text in rows
            )
            sys.stdout.buffer.write("".join(lines).encode(errors="backslashreplace"))
            sys.stdout.buffer.flush()
            total += sum(scores)
            words += len(batch.words)
            sentences += len(scores)
    if sentences:
        perplexity = math.exp(-total / (words + sentences))
        tell(f"perplexity {perplexity:.2f}, over {words:,} words and {sentences:,} sentence ends")

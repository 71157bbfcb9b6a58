"""`tagger score`."""

import math
import sys

from tagger.api import Tagger
from tagger.cli import options
from tagger.cli.terminal import reading, tell
from tagger.corpus.columns import sentence_texts
from tagger.corpus.reader import read_corpus

OPTIONS = [options.inputs("FILE", "what to score"), options.MODEL, options.FROM, options.ENCODING]


def score(files: list[str], model: str | None, format: str | None, encoding: str) -> None:
    corpus = read_corpus(*files, format=format, encoding=encoding)
    options.refuse_feedback(corpus.sources)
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

"""`tagger score`."""

import math
import sys
from typing import Annotated

from tagger.cli import checks, options
from tagger.cli.terminal import reading, tell
from tagger.files import escape_controls

EXAMPLES = """
echo "The dog saw me." | tagger score
"""


def score(
    files: Annotated[list[str] | None, options.inputs("FILE", "What to score")] = None,
    *,
    model: options.Model = None,
    input: options.Input,
) -> None:
    """Print each sentence's log probability, length and text, and then the perplexity."""
    from tagger.api import Tagger
    from tagger.corpus.documents import sentence_texts

    checks.refuse_text_for_files(files, "score", model)
    corpus = input.open(files)
    checks.refuse_feedback(corpus)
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
            sys.stdout.buffer.write(
                escape_controls("".join(lines).encode(errors="backslashreplace"))
            )
            total += sum(scores)
            words += len(batch.words)
            sentences += len(scores)
    if sentences:
        perplexity = math.exp(-total / (words + sentences))
        tell(f"perplexity {perplexity:.2f}, over {words:,} words and {sentences:,} sentence ends")

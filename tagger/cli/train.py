"""`tagger train`."""

from tagger.api import Tagger
from tagger.cli import options
from tagger.cli.options import given, protect_inputs
from tagger.cli.terminal import reading, tell
from tagger.corpus.reader import read_corpus
from tagger.parallel import connected
from tagger.storage.summary import summarise

OPTIONS = [
    options.inputs("CORPUS", "tagged text"),
    options.MODEL_OUTPUT,
    options.FROM,
    options.COLUMN,
    options.TAGSET,
    options.PRESET,
    options.ORDER,
    options.ENCODING,
    options.JOBS,
    options.SCHEDULER,
]


def train(
    files: list[str],
    output: str,
    format: str | None,
    column: str | None,
    tagset: str | None,
    preset: str | None,
    order: int | None,
    encoding: str,
    jobs: int,
    scheduler: str | None,
) -> None:
    options.check_model_output(output)
    corpus = read_corpus(
        *files,
        format=format,
        column=column,
        tagset=tagset,
        encoding=encoding,
        split="train",
    )
    protect_inputs(output, [*(source.path for source in corpus.sources), *filter(None, [tagset])])
    with connected(scheduler) as client, reading(corpus, "Training"):
        tagger = Tagger.train(corpus, jobs=jobs, client=client, **given(preset=preset, order=order))
        tagger.save(output)
    facts = summarise(tagger.model.parameters)
    hidden = f", and {facts['raw_tokens']:,} untagged tokens" if facts["raw_tokens"] else ""
    tell(
        f"Saved {output}: {len(facts['tags']):,} tags and {facts['words']:,} words, "
        f"from {facts['tokens']:,} tokens in {facts['sentences']:,} sentences{hidden}"
    )

"""`tagger induce`."""

from typing import Annotated

from typer import BadParameter, Option

from tagger.api import INDUCTION_ROUNDS, Tagger
from tagger.cli.options import (
    Encoding,
    From,
    Jobs,
    ModelOutput,
    RawFiles,
    Scheduler,
    protect_inputs,
)
from tagger.cli.refine import tell_round
from tagger.cli.terminal import reading, show, tell
from tagger.corpus.reader import read_corpus
from tagger.limits import MAX_TAGS
from tagger.model.summary import summarise
from tagger.parallel import connected


def induce(
    output: ModelOutput,
    files: RawFiles = None,
    lexicon: Annotated[
        str | None, Option(metavar="FILE", help="Words, each with the tags that it may take.")
    ] = None,
    states: Annotated[
        int | None, Option(metavar="N", min=1, max=MAX_TAGS, help="Find this many word classes.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Another seed gives other classes.")] = 0,
    iterations: Annotated[
        int, Option(metavar="N", min=0, help="Rounds of Baum-Welch.")
    ] = INDUCTION_ROUNDS,
    format: From = None,
    encoding: Encoding = "utf-8",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Learn a model from untagged text, and list each tag's typical words."""
    if (lexicon is None) == (states is None):
        raise BadParameter("give either --lexicon FILE or --states N")
    raw = read_corpus(*files or ["-"], format=format, encoding=encoding, split="train")
    protect_inputs(output, [*(source.path for source in raw.sources), *filter(None, [lexicon])])
    with connected(scheduler) as client, reading(raw, "Inducing"):
        tagger = Tagger.induce(
            raw,
            lexicon=lexicon,
            states=states,
            seed=seed,
            iterations=iterations,
            encoding=encoding,
            on_round=tell_round,
            jobs=jobs,
            client=client,
        )
        tagger.save(output)
    width = max(map(len, tagger.tags))
    for tag, words in tagger.typical_words().items():
        show(f"{tag:{width}}  {' '.join(words)}".rstrip())
    facts = summarise(tagger.model.parameters)
    tell(
        f"Saved {output}: {len(tagger.tags):,} tags, from {facts['raw_words']:,} words in "
        f"{facts['raw_tokens']:,} tokens of raw text"
    )

"""`tagger induce`."""

from tagger.api import INDUCTION_ROUNDS, Tagger
from tagger.cli import options
from tagger.cli.options import WrongCall, number, option, protect_inputs
from tagger.cli.refine import tell_round
from tagger.cli.terminal import reading, show, tell
from tagger.corpus.reader import read_corpus
from tagger.limits import MAX_TAGS
from tagger.parallel import connected
from tagger.storage.summary import summarise

OPTIONS = [
    options.inputs("RAW", "running text or tokens, whose tags are ignored"),
    options.MODEL_OUTPUT,
    options.LEXICON,
    option("--states", type=number(1, MAX_TAGS), metavar="N", help="find N word classes"),
    option("--seed", type=number(0), default=0, metavar="N", help="another gives other classes"),
    options.rounds(INDUCTION_ROUNDS),
    options.FROM,
    options.ENCODING,
    options.JOBS,
    options.SCHEDULER,
]


def induce(
    files: list[str],
    output: str,
    lexicon: str | None,
    states: int | None,
    seed: int,
    iterations: int,
    format: str | None,
    encoding: str,
    jobs: int,
    scheduler: str | None,
) -> None:
    if (lexicon is None) == (states is None):
        raise WrongCall("give either --lexicon FILE or --states N")
    options.check_model_output(output)
    raw = read_corpus(*files, format=format, encoding=encoding, split="train")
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

"""`tagger induce`."""

from typing import Annotated

from tagger.cli import checks, options
from tagger.cli.options import TRAINING, WrongCall, option
from tagger.cli.terminal import reading, show, tell, tell_round
from tagger.constants import INDUCTION_ROUNDS
from tagger.limits import MAX_TAGS

EXAMPLES = """
tagger induce texts/ --lexicon words.tsv -o my.tagger
tagger induce texts/ --states 20 -o classes.tagger
"""


def induce(
    files: Annotated[list[str] | None, options.inputs("RAW", "Untagged text")] = None,
    *,
    output: options.ModelOutput,
    input: options.Input,
    lexicon: options.Lexicon = None,
    states: Annotated[
        int | None, option(TRAINING, "--states N", "Find N word classes.", min=1, max=MAX_TAGS)
    ] = None,
    seed: Annotated[int, option(TRAINING, "--seed N", "Another gives other classes.", min=0)] = 0,
    iterations: options.Iterations = INDUCTION_ROUNDS,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn a model from untagged text, and list each tag's typical words."""
    from tagger.api import Tagger
    from tagger.reports.model_summary import summarise

    if (lexicon is None) == (states is None):
        raise WrongCall("give either --lexicon FILE or --states N")
    checks.check_model_output(output)
    raw = input.open(files, split="train")
    checks.protect_inputs(output, raw, lexicon)
    with options.connected(scheduler) as client, reading(raw, "Inducing"):
        tagger = Tagger.induce(
            raw,
            lexicon=lexicon,
            states=states,
            seed=seed,
            iterations=iterations,
            encoding=input.encoding,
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

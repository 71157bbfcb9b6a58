"""`tagger refine`."""

from typing import TYPE_CHECKING, Annotated

from tagger.cli import checks, options
from tagger.cli.options import INPUT, TRAINING, option
from tagger.cli.terminal import reading, tell, tell_round
from tagger.constants import REFINEMENT_ROUNDS

if TYPE_CHECKING:
    from tagger.training.unsupervised.baum_welch import Round

EXAMPLES = """
tagger refine texts/ -m seed.tagger --dev dev.conllu -o better.tagger
"""


def refine(
    files: Annotated[list[str] | None, options.inputs("RAW", "Untagged text")] = None,
    *,
    model: options.Model = None,
    output: options.ModelOutput,
    input: options.Input,
    dev: Annotated[
        str | None,
        option(INPUT, "--dev CORPUS", "Tagged text, in --column, that picks the best round."),
    ] = None,
    column: options.Column = None,
    tagset: options.Tagset = None,
    iterations: options.Iterations = REFINEMENT_ROUNDS,
    plain: Annotated[
        bool, option(TRAINING, "--plain", "Textbook Baum-Welch, which forgets the labelled counts.")
    ] = False,
    no_classes: Annotated[
        bool, option(TRAINING, "--no-classes", "Guess new words from their spelling alone.")
    ] = False,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Improve a model on untagged text."""
    from tagger.api import Tagger
    from tagger.languages.named_models import locate
    from tagger.reports.model_summary import summarise

    checks.check_model_output(output)
    raw, gold = input.open(files, split="train"), None
    if dev is not None:
        gold = input.open([dev], format=None, column=column, tagset=tagset, split="dev")
    checks.protect_inputs(output, raw, gold, locate(model), tagset)
    tagger = Tagger.load(model)
    rounds: list[Round] = []

    def listen(latest: "Round") -> None:
        rounds.append(latest)
        tell_round(latest)

    with options.connected(scheduler) as client, reading(raw, "Refining"):
        refined = tagger.refine(
            raw,
            dev=gold,
            iterations=iterations,
            plain=plain,
            classes=not no_classes,
            on_round=listen,
            jobs=jobs,
            client=client,
        )
        refined.save(output)
    for note in gold.notes if gold else ():
        tell(note)
    kept = max(each.number for each in rounds if each.best)
    if kept:
        facts = summarise(refined.model.parameters)
        tell(
            f"Saved {output}: round {kept}, with {facts['raw_words']:,} words known only from "
            f"{facts['raw_tokens']:,} tokens of raw text"
        )
    else:
        cause = f"no round did better on {dev}" if iterations else "no round was run"
        tell(f"Saved {output}: the model as it came, since {cause}")

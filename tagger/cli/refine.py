"""`tagger refine`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from tagger.api import REFINEMENT_ROUNDS, Tagger
from tagger.cli.options import (
    Column,
    Encoding,
    From,
    Jobs,
    ModelName,
    ModelOutput,
    RawFiles,
    Scheduler,
    TagsetName,
    protect_inputs,
)
from tagger.cli.terminal import reading, tell
from tagger.corpus.reader import read_corpus
from tagger.model.storage import locate
from tagger.model.summary import summarise
from tagger.parallel import connected

if TYPE_CHECKING:
    from tagger.training.rounds import Round


def refine(
    output: ModelOutput,
    files: RawFiles = None,
    model: ModelName = None,
    dev: Annotated[
        str | None,
        Option(metavar="CORPUS", help="Tagged text to score each round on. The best is kept."),
    ] = None,
    iterations: Annotated[
        int, Option(metavar="N", min=0, help="Rounds of Baum-Welch.")
    ] = REFINEMENT_ROUNDS,
    plain: Annotated[
        bool, Option("--plain", help="Textbook Baum-Welch, which forgets the labelled counts.")
    ] = False,
    no_classes: Annotated[
        bool, Option("--no-classes", help="Guess new words from their spelling alone.")
    ] = False,
    format: From = None,
    column: Column = None,
    tagset: TagsetName = None,
    encoding: Encoding = "utf-8",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """Improve a model on untagged text. --column and --tagset are for --dev."""
    raw = read_corpus(*files or ["-"], format=format, encoding=encoding, split="train")
    gold = None
    if dev is not None:
        gold = read_corpus(dev, column=column, tagset=tagset, encoding=encoding, split="dev")
    sources = [*raw.sources, *(gold.sources if gold else [])]
    protect_inputs(output, [*(s.path for s in sources), locate(model), *filter(None, [tagset])])
    tagger = Tagger.load(model)
    rounds: list[Round] = []

    def listen(latest: "Round") -> None:
        rounds.append(latest)
        tell_round(latest)

    with connected(scheduler) as client, reading(raw, "Refining"):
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


def tell_round(latest: "Round") -> None:
    accuracy = "" if latest.accuracy is None else f", dev accuracy {latest.accuracy:.2%}"
    tell(f"round {latest.number}: log likelihood {latest.log_likelihood:.4f} a token{accuracy}")

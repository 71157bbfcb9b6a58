"""`tagger refine`."""

from typing import TYPE_CHECKING

from tagger.api import REFINEMENT_ROUNDS, Tagger
from tagger.cli import options
from tagger.cli.options import option, protect_inputs, switch
from tagger.cli.terminal import reading, tell
from tagger.corpus.reader import read_corpus
from tagger.parallel import connected
from tagger.storage.named_models import locate
from tagger.storage.summary import summarise

if TYPE_CHECKING:
    from tagger.training.unsupervised.rounds import Round

OPTIONS = [
    options.inputs("RAW", "running text or tokens, whose tags are ignored"),
    options.MODEL,
    options.MODEL_OUTPUT,
    option(
        "--dev",
        metavar="CORPUS",
        help="tagged text, read with --column and --tagset, that picks the best round",
    ),
    options.rounds(REFINEMENT_ROUNDS),
    switch("--plain", "textbook Baum-Welch, which forgets the labelled counts"),
    switch("--no-classes", "guess new words from their spelling alone"),
    options.FROM,
    options.COLUMN,
    options.TAGSET,
    options.ENCODING,
    options.JOBS,
    options.SCHEDULER,
]


def refine(
    files: list[str],
    model: str | None,
    output: str,
    dev: str | None,
    iterations: int,
    plain: bool,
    no_classes: bool,
    format: str | None,
    column: str | None,
    tagset: str | None,
    encoding: str,
    jobs: int,
    scheduler: str | None,
) -> None:
    options.check_model_output(output)
    raw = read_corpus(*files, format=format, encoding=encoding, split="train")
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

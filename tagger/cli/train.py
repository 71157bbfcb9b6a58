"""`tagger train`."""

from typing import Annotated, Any

from tagger.cli import checks, options
from tagger.cli.terminal import reading, tell

EXAMPLES = """
tagger train treebank.conllu -o my.tagger
tagger train corpus.vrt --column 3 --preset accurate -o my.tagger
"""


def train(
    files: Annotated[list[str] | None, options.inputs("CORPUS", "Tagged text")] = None,
    *,
    output: options.ModelOutput,
    input: options.Input,
    column: options.Column = None,
    tagset: options.Tagset = None,
    training: options.Training,
    layers: Annotated[
        str,
        options.option(
            options.TRAINING,
            "--layers LAYERS",
            "What to learn beside the tags: all that there is, none, or some of lemma,xpos,feats.",
        ),
    ] = "all",
    lexicon: options.Lexicon = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a model on tagged text."""
    from tagger.api import Tagger
    from tagger.storage.summary import summarise

    checks.check_model_output(output)
    corpus = input.open(files, column=column, tagset=tagset, split="train")
    checks.protect_inputs(output, corpus, tagset, lexicon)
    with options.connected(scheduler) as client, reading(corpus, "Training"):
        settings = options.given(**training._asdict())
        listed: dict[str, Any] = {"lexicon": lexicon, "encoding": input.encoding}
        tagger = Tagger.train(corpus, layers=layers, **settings | listed, jobs=jobs, client=client)
        tagger.save(output)
    facts = summarise(tagger.model.parameters)
    hidden = f", and {facts['raw_tokens']:,} untagged tokens" if facts["raw_tokens"] else ""
    learned = f", with the layers {', '.join(tagger.layers)}" if tagger.layers else ""
    tell(
        f"Saved {output}: {len(facts['tags']):,} tags and {facts['words']:,} words, "
        f"from {facts['tokens']:,} tokens in {facts['sentences']:,} sentences{hidden}{learned}"
    )

"""`tagger train`."""

from typing import Annotated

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
    parallel: options.Parallel,
) -> None:
    """Train a model on tagged text."""
    from tagger.api import Tagger
    from tagger.storage.summary import summarise

    checks.check_model_output(output)
    corpus = input.open(files, column=column, tagset=tagset, split="train")
    checks.protect_inputs(output, corpus, tagset)
    with parallel.connected() as workers, reading(corpus, "Training"):
        tagger = Tagger.train(corpus, **options.given(**training._asdict()), **workers._asdict())
        tagger.save(output)
    facts = summarise(tagger.model.parameters)
    hidden = f", and {facts['raw_tokens']:,} untagged tokens" if facts["raw_tokens"] else ""
    tell(
        f"Saved {output}: {len(facts['tags']):,} tags and {facts['words']:,} words, "
        f"from {facts['tokens']:,} tokens in {facts['sentences']:,} sentences{hidden}"
    )

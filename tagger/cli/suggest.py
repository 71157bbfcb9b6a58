"""`tagger suggest`."""

from typing import Annotated

from tagger.cli import checks, options
from tagger.cli.options import OUTPUT, option
from tagger.cli.terminal import reading, tell

EXAMPLES = """
tagger suggest texts/ -m seed.tagger -n 1000 -o round1.conllu
tagger train seed.conllu round1.conllu -o better.tagger
"""


def suggest(
    files: Annotated[list[str] | None, options.inputs("RAW", "Untagged text")] = None,
    *,
    model: options.Model = None,
    tokens: Annotated[int, option(OUTPUT, "-n --tokens N", "How many to choose.", min=1)] = 1000,
    output: Annotated[str, option(OUTPUT, "-o --output FILE", "The CoNLL-U file to correct.")],
    input: options.Input,
) -> None:
    """Choose the tokens whose tags are most worth checking."""
    from tagger.api import Tagger
    from tagger.languages.named_models import locate

    if output in ("", "-"):
        raise options.WrongCall("-o needs a file name, such as round1.conllu")
    raw = input.open(files, split="train")
    checks.protect_inputs(output, raw, locate(model))
    tagger = Tagger.load(model)
    with reading(raw, "Choosing"):
        chosen = len(tagger.suggest(raw, tokens, output))
    short = ", all that are left to check" if chosen < tokens else ""
    tell(
        f"Saved {output}: {chosen:,} tokens are marked Check=Yes{short}. Correct their tags, "
        "then train on this file together with the seed and any earlier rounds"
    )

"""`tagger suggest`."""

from typing import Annotated

from tagger.cli import checks, options
from tagger.cli.options import OUTPUT, option
from tagger.cli.terminal import reading, tell
from tagger.files import check_writable

EXAMPLES = """
tagger suggest texts/ -m seed.tagger -n 1000 -o round1.xlsx
tagger train seed.conllu round1.xlsx -o better.tagger
"""


def suggest(
    files: Annotated[list[str] | None, options.inputs("RAW", "Untagged text")] = None,
    *,
    model: options.Model = None,
    tokens: Annotated[int, option(OUTPUT, "-n --tokens N", "How many to choose.", min=1)] = 1000,
    output: Annotated[
        str, option(OUTPUT, "-o --output FILE", "To correct: .xlsx, .csv, .tsv or .conllu.")
    ],
    input: options.Input,
) -> None:
    """Choose the tokens whose tags are most worth checking."""
    from tagger.api import Tagger
    from tagger.formats.tabular.suggestions import is_sheet
    from tagger.languages.named_models import locate

    if output in ("", "-"):
        raise options.WrongCall("-o needs a file name, such as round1.xlsx")
    raw = input.open(files, split="train")
    checks.protect_inputs(output, raw, locate(model))
    check_writable(output)
    tagger = Tagger.load(model)
    with reading(raw, "Choosing"):
        chosen = len(tagger.suggest(raw, tokens, output))
    short = ", all that are left to check" if chosen < tokens else ""
    where = ", a row each" if is_sheet(output) else ", marked Check=Yes"
    tell(
        f"Saved {output}: {chosen:,} tokens{short}{where}. Correct their tags, then train on this "
        "file together with the seed and any earlier rounds"
    )

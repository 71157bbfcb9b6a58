"""`tagger distill`."""

import warnings
from typing import TYPE_CHECKING, Annotated

from tagger.cli import checks, options
from tagger.cli.options import INPUT, TRAINING, option
from tagger.cli.terminal import stages, tell
from tagger.constants import TEACHER
from tagger.errors import DictionaryWarning

if TYPE_CHECKING:
    from tagger.training.distill.distillation import Comparison

EXAMPLES = """
tagger distill texts/ --gold seed.conllu -o my.tagger
tagger distill texts/ --gold seed.conllu --teacher encoder/ --work work/ -o my.tagger
"""
MODELS = {
    "plain": "the plain HMM",
    "refined": "the refined HMM",
    "teacher": "the teacher",
    "student": "the student",
}


def distill(
    files: Annotated[list[str] | None, options.inputs("RAW", "Untagged text")] = None,
    *,
    gold: Annotated[str, option(INPUT, "--gold CORPUS", "Tagged text for the teacher to learn.")],
    output: options.ModelOutput,
    input: options.Input,
    column: options.Column = None,
    tagset: options.Tagset = None,
    language: options.Language = None,
    dictionary: options.Dictionary = None,
    teacher: Annotated[
        str, option(TRAINING, "--teacher NAME", "A Hugging Face encoder's name, or its folder.")
    ] = TEACHER,
    work: Annotated[
        str | None,
        option(TRAINING, "--work FOLDER", "Keep each stage here, so that a stopped run can go on."),
    ] = None,
) -> None:
    """Train a model on text that a transformer labels."""
    from tagger.api import Tagger

    checks.check_model_output(output)
    raw = input.open(files, split="train", word_column=None)
    tagged = input.open([gold], format=None, column=column, tagset=tagset, split="train")
    checks.protect_inputs(output, raw, tagged, tagset, dictionary)
    found: list[Comparison] = []
    noted = warnings.catch_warnings(record=True, action="always", category=DictionaryWarning)
    with stages() as display, noted as caught:
        tagger = Tagger.distill(
            raw,
            tagged,
            teacher=teacher,
            work=work,
            language=language,
            dictionary=dictionary,
            encoding=input.encoding,
            on_progress=display,
            on_comparison=found.append,
        )
    tagger.save(output)
    for note in *tagged.notes, *raw.notes, *(str(warning.message) for warning in caught):
        tell(note)
    [comparison] = found
    tell(f"Accuracy on {comparison.tokens:,} held-out gold words:")
    for name, wording in MODELS.items():
        tell(f"  {wording.removeprefix('the '):<12} {getattr(comparison, name):7.2%}")
    cause = "" if comparison.winner == "student" else ", since the student did no better"
    tell(f"Saved {output}: {MODELS[comparison.winner]}{cause}")

"""`tagger download`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from tagger.cli import options
from tagger.cli.options import OUTPUT, WrongCall, option
from tagger.cli.terminal import progress, show, tell
from tagger.errors import TaggerError

if TYPE_CHECKING:
    from tagger.languages.treebanks import Treebank

EXAMPLES = """
tagger download de && echo "Der Hund bellt." | tagger tag -m de
tagger download --list
"""


def _languages() -> list[tuple[str, str]]:
    from tagger.languages.treebanks import treebanks

    return [(treebank.code, treebank.language) for treebank in treebanks()]


def download(
    language: Annotated[
        str | None,
        Argument(metavar="CODE", help="A code or an English name.", autocompletion=_languages),
    ] = None,
    listing: Annotated[
        bool, option(OUTPUT, "--list", "List the languages, and which are installed.")
    ] = False,
    jobs: options.Jobs = 1,
) -> None:
    """Fetch a language's treebank, and train a model that is then named by its code."""
    from tagger.cli.rendering.facts import language_lines
    from tagger.languages.named_models import BUNDLED, code_of, home
    from tagger.languages.treebanks import find_treebank, similar_languages

    if listing == (language is not None):
        raise WrongCall("give either a language, such as de or German, or --list")
    if language is None:
        show("\n".join(language_lines()))
        tell(f"NC licences allow only non-commercial use. Models are kept in {home()}")
    elif treebank := find_treebank(language):
        try:
            _install(treebank, jobs)
        except KeyboardInterrupt:
            tell(f"error: interrupted; run `tagger download {treebank.code}` to start again")
            raise
    elif (code := code_of(language)) in BUNDLED:
        tell(f"English comes with the package, so there is nothing to download; use -m {code}")
    else:
        raise TaggerError(
            f"{language}: no such language.{similar_languages(language)} See `tagger download "
            "--list`, or make a model from your own text with `tagger train`"
        )


def _install(treebank: "Treebank", jobs: int) -> None:
    from tagger.cli.rendering.facts import installed_lines
    from tagger.languages.downloads import download_folder, fetch, install
    from tagger.parallel import Workers

    share: float | None = None

    def note(received: int, total: int | None) -> None:
        nonlocal share
        share = received / total if total else None

    every = treebank, *treebank.companions
    words = sum(each.train_words for each in every)
    with download_folder(treebank) as folder:
        for each in every:
            with progress(f"Downloading {each.repository}", lambda: share):
                fetch(each, folder, note)
        with progress(f"Training on {words:,} words", lambda: None):
            trained, report = install(treebank, folder, Workers(jobs))
    show("\n".join(installed_lines(treebank, trained.provenance, report)))

"""Find a model's file from its path or its name. Nothing here touches the network."""

import os

from tagger.errors import ModelError
from tagger.files import StrPath
from tagger.languages.treebanks import find_treebank, similar_languages

BUNDLED = ("en", "en-penn")


def home() -> str:
    """The folder of downloaded models."""
    if chosen := os.environ.get("TAGGER_HOME"):
        return os.path.expanduser(chosen)
    from platformdirs import user_data_dir

    return user_data_dir("tagger", appauthor=False)


def code_of(name: str) -> str | None:
    """The name under which a bundled model or a language is kept, installed or not."""
    if (folded := name.casefold()) in (*BUNDLED, "english"):
        return "en" if folded == "english" else folded
    treebank = find_treebank(name)
    return treebank.code if treebank else None


def path_of(code: str) -> str:
    package = os.path.dirname(os.path.dirname(__file__))
    folder = os.path.join(package, "pretrained") if code in BUNDLED else home()
    return os.path.join(folder, f"{code}.tagger")


def locate(model: StrPath | None) -> str:
    """The file for a path, a bundled name or a language. A file of that name comes first."""
    if model is None:
        return path_of("en")
    if os.path.isfile(name := os.fspath(model)):
        return name
    if (code := code_of(name)) is None:
        raise ModelError(
            f"{name}: no such model file, and no such language.{similar_languages(name)} The "
            "bundled models are en and en-penn, and `tagger download --list` shows the others"
        )
    if code not in BUNDLED and not os.path.isfile(path_of(code)):
        raise ModelError(
            f"{name}: this language is not installed in {home()}; run `tagger download {code}`"
        )
    return path_of(code)

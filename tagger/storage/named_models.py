"""Find a model's file from its path or its name."""

import os

from tagger.errors import ModelError
from tagger.files import StrPath

BUNDLED = ("en", "en-penn")


def locate(model: StrPath | None) -> str:
    """The file for a path or a bundled model's name. A file of that name comes first."""
    name = "en" if model is None else os.fspath(model)
    if name in BUNDLED and (model is None or not os.path.isfile(name)):
        package = os.path.dirname(os.path.dirname(__file__))
        return os.path.join(package, "pretrained", f"{name}.tagger")
    if not os.path.isfile(name):
        raise ModelError(f"{name}: no such model file; the bundled models are en and en-penn")
    return name

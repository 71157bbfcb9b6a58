"""`tagger info`."""

import json
import textwrap
from typing import Annotated

from typer import Argument, Option

from tagger.cli.terminal import show
from tagger.model import storage
from tagger.model.summary import summarise


def info(
    model: Annotated[
        str | None, Argument(help="A model file, or en (the default) or en-penn.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Describe a model."""
    path = storage.locate(model)
    facts = {"file": path} | summarise(storage.load(path))
    if as_json:
        print(json.dumps(facts))
        return
    facts["tags"] = f"{len(facts['tags'])}: {' '.join(facts['tags'])}"
    for name, value in facts.items():
        text = f"{value:,}" if isinstance(value, int) else str(value or "none")
        lines = textwrap.wrap(text, 80, break_on_hyphens=False, break_long_words=False)
        show(f"{name.replace('_', ' '):18}" + ("\n" + " " * 18).join(lines))

"""`tagger info`."""

import json
import textwrap
from typing import Annotated

from typer import Argument

from tagger.cli import options
from tagger.cli.terminal import show

EXAMPLES = """
tagger info en-penn
"""


def info(
    model: Annotated[str | None, Argument(metavar="MODEL", help=options.MODEL_HELP)] = None,
    as_json: options.Json = False,
) -> None:
    """Describe a model."""
    from tagger.storage import model_file
    from tagger.storage.named_models import locate
    from tagger.storage.summary import summarise

    path = locate(model)
    facts = {"file": path} | summarise(model_file.load(path))
    if as_json:
        print(json.dumps(facts))
        return
    facts["tags"] = f"{len(facts['tags'])}: {' '.join(facts['tags'])}"
    for name, value in facts.items():
        text = f"{value:,}" if isinstance(value, int) else str(value or "none")
        lines = textwrap.wrap(text, 80, break_on_hyphens=False, break_long_words=False)
        show(f"{name.replace('_', ' '):18}" + ("\n" + " " * 18).join(lines))

"""`tagger info`."""

import json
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
    """Describe a model: its language, licence, sources, layers and tags."""
    from tagger.cli.rendering.facts import model_lines
    from tagger.languages.named_models import locate
    from tagger.reports.model_summary import summarise
    from tagger.storage import model_file

    path = locate(model)
    facts = {"file": path} | summarise(model_file.load(path))
    show(json.dumps(facts) if as_json else "\n".join(model_lines(facts)))

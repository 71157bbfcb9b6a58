"""`tagger info`."""

import json
import textwrap

from tagger.cli import options
from tagger.cli.options import option
from tagger.cli.terminal import show
from tagger.storage import model_file
from tagger.storage.named_models import locate
from tagger.storage.summary import summarise

OPTIONS = [option("model", nargs="?", metavar="MODEL", help=options.MODEL_HELP), options.JSON]


def info(model: str | None, as_json: bool) -> None:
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

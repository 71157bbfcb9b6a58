"""The command line. Each command is a module with a function of its own name, and `EXAMPLES`."""

import gc
import sys


def main() -> None:
    # Imports make many objects and no garbage, and start-up time matters in a pipeline. So the
    # collector's first pass comes later than usual, and skips them.
    gc.set_threshold(200_000)
    from tagger.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)

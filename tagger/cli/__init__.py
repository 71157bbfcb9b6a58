"""The command line. Each command is a module with a function of its own name, and `EXAMPLES`."""

import gc
import sys

from tagger.cli.process import prepare_streams, run_until_signalled


def main() -> None:
    # Start-up makes many objects and no garbage, and its time matters in a pipeline. So the
    # collector's first pass comes later than usual, and the one at exit skips them.
    gc.set_threshold(200_000)
    prepare_streams()
    status = run_until_signalled(_run)
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    from tagger.cli.app import run

    return run(sys.argv[1:])

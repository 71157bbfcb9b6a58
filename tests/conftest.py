import os
import subprocess
import sys
from pathlib import Path

import pytest

from tagger import Tagger

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("TAGGER_DATA", ROOT.parent / "shared" / "data"))


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="where the corpora are present, fail skipped tests"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skips((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skips((yield), collector.config)


def _without_skips(report, config):
    if report.skipped and config.getoption("--no-skips") and DATA.is_dir():
        report.outcome, report.longrepr = "failed", f"no test may be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test sees the user's models, or reaches the network."""
    empty = tmp_path_factory.mktemp("offline")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAGGER_HOME", str(empty))
        patch.setenv("TAGGER_UD_URL", empty.as_uri())
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora. Tests that ask for it are skipped where it is absent."""
    if not DATA.is_dir():
        pytest.skip("set TAGGER_DATA to the folder of public corpora")
    return DATA


@pytest.fixture(scope="session")
def treebank(data):
    """The path of one split of a UD treebank."""
    return lambda name, split: data / "ud" / name / f"{name}-ud-{split}.conllu.gz"


@pytest.fixture(scope="session")
def corpora():
    """The folder of the project's own small samples."""
    return ROOT / "corpora"


@pytest.fixture(scope="session")
def english():
    return Tagger.load()


@pytest.fixture(scope="session")
def toy():
    return Tagger.train(
        [[("the", "D"), ("dog", "N"), ("runs", "V")], [("a", "D"), ("cat", "N"), ("sleeps", "V")]]
    )


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a process of its own. It must end with `status`, and no traceback."""

    def run(*arguments, stdin="", status=0, **options):
        command = [sys.executable, "-m", "tagger", *map(str, arguments)]
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(command, input=data, capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run

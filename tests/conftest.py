import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tagger import Tagger, read_corpus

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


@pytest.fixture(scope="session")
def layered_corpus(tmp_path_factory):
    """A treebank of a tiny grammar, in which a past tense has the number of its subject."""
    rng, lines = random.Random(0), []
    stems = ["walk", "talk", "jump", "call", "help", "look", "open", "pull", "turn", "kick"]
    stems += ["".join(rng.choices("bdfgklmnprt", k=2)).join("ao") + "k" for _ in range(150)]

    def noun(number):
        stem, plural = rng.choice(stems), number == "Plur"
        return stem + "s" * plural, stem, "NOUN", "NN" + "S" * plural, f"Number={number}"

    for _ in range(400):
        number, verb = rng.choice(["Sing", "Plur"]), rng.choice(stems[: rng.choice([10, 160])])
        pronoun = "she" if number == "Sing" else "they"
        rows = [(pronoun.title(), pronoun, "PRON", "PRP", f"Number={number}")]
        if rng.random() < 0.5:
            rows = [("The", "the", "DET", "DT", "_"), noun(number)]
        rows += [("often", "often", "ADV", "RB", "_")] * rng.randrange(3)
        endings = [("ed", "VBD", "Past"), ("s", "VBZ", "Pres"), ("", "VBP", "Pres")]
        ending, xpos, tense = endings[rng.choice([0, 1 + (number == "Plur")])]
        rows.append((verb + ending, verb, "VERB", xpos, f"Number={number}|Tense={tense}"))
        rows.append((".", ".", "PUNCT", ".", "_"))
        lines += ["\t".join([str(i), *row, *"____"]) for i, row in enumerate(rows, 1)] + [""]
    path = tmp_path_factory.mktemp("layered") / "train.conllu"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def layered_model(layered_corpus):
    Tagger.train(read_corpus(layered_corpus)).save(path := layered_corpus.with_name("model"))
    return path

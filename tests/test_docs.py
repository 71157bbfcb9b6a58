"""Run the manual's examples, and follow its links."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, corpora):
    shutil.copytree(corpora, tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)


def pages_with(marker):
    pages = [page for page in PAGES if marker in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with(">>> ")
def test_python_examples(page):
    text = page.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.DocTestRunner(optionflags=flags).run(examples).failed == 0


@pages_with("```console")
@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
def test_shell_examples(page):
    """What follows a command in a `console` block is its standard output."""
    define = f'tagger() {{ {shlex.quote(sys.executable)} -m tagger "$@"; }}; '
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for example in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, _, expected = example.partition("\n")
        done = subprocess.run(["bash", "-c", define + command], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert done.stdout.split() == expected.split(), command


@pages_with("](")
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link

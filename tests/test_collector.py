"""The garbage collector belongs to the host program."""

import gc
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tagger
from tagger.collector import Uncollected


def test_the_library_never_changes_the_collector_s_settings():
    package = Path(tagger.__file__).parent
    for path in package.rglob("*.py"):
        if path.parent != package / "cli":
            assert not re.search(r"\b(import|from) gc\b|PyGC_", path.read_text("utf-8")), path


def test_the_collector_runs_throughout_the_work_of_threads(english):
    with ThreadPoolExecutor(4) as threads:
        runs = [threads.submit(english.tag_sents, [["I", "run"]] * 3000) for _ in range(12)]
        while not all(run.done() for run in runs):
            assert gc.isenabled()
    assert gc.isenabled() and all(len(run.result()) == 3000 for run in runs)


@pytest.mark.parametrize(
    "tag",
    [
        lambda english: english.tag_sents([["I", "run"]]),
        lambda english: english.tag_sents([["I", "run"]], decoder="posterior"),
        lambda english: english.tag_text("I run."),
        lambda english: tagger.pos_tag_sents([["I", "run"]]),
    ],
)
def test_a_cycle_through_a_result_is_still_freed(english, tag):
    class Note:
        pass

    [sentence], note = tag(english), Note()
    sentence += [sentence, note]
    alive = weakref.ref(note)
    del sentence, note
    gc.collect()
    assert alive() is None


def test_what_was_hidden_is_shown_again_after_an_error():
    items = []
    with pytest.raises(KeyError), Uncollected() as uncollected:
        for each in (items, items, "not a container"):
            assert uncollected.hide(each) is each and not gc.is_tracked(each)
        raise KeyError
    assert gc.is_tracked(items)

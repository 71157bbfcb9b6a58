import io
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.cli.app import run
from tagger.parallel import Workers, allowed_cores


def ordered_map(*work, jobs, live=False):
    return Workers(jobs).map(*work, live=live)


TAG = [sys.executable, "-m", "tagger", "tag"]
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | {"bufsize": 0}
each_way = pytest.mark.parametrize(
    "way", [{"jobs": 1}, {"jobs": 2}, {"jobs": 0, "live": True}, {"jobs": None}], ids=str
)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", 300)
    monkeypatch.setattr("tagger.formats.base.HEAD_BYTES", 300)


@pytest.fixture(scope="module")
def novel_sentences(corpora):
    """Sample sentences in which a fifth of the words are new, and many of those not ASCII."""
    generator = random.Random(0)
    sentences = [[word for word, _ in s] for s in read_corpus(corpora / "sample-train.conllu")]

    def vary(word):
        letters = generator.choices("adegé’ж語\u0301😀", k=3)
        return "".join(letters) + word if generator.random() < 0.2 else word

    return [[vary(word) for word in sentence] for sentence in sentences * 100]


def slow_power(exponent, number):
    time.sleep(0.003 * (number % 3))
    return number**exponent


@each_way
def test_results_keep_their_order(way):
    assert list(ordered_map(slow_power, 2, range(30), **way)) == [n * n for n in range(30)]


@each_way
def test_an_endless_source_is_read_only_a_little_ahead(way):
    numbers, threads = count(), threading.active_count()
    results = ordered_map(slow_power, 1, numbers, **way)
    assert list(islice(results, 20)) == list(range(20))
    time.sleep(0.05)
    results.close()
    assert next(numbers) <= 22 + 2 * os.cpu_count()
    assert threading.active_count() <= threads + ("live" in way)


@each_way
@pytest.mark.parametrize(("last", "error"), [(0, ZeroDivisionError), (1, KeyError)])
def test_the_first_error_comes_after_the_results_before_it(way, last, error):
    def numbers():
        yield from (2, 4, last)
        raise KeyError

    results = []
    with pytest.raises(error):
        results.extend(ordered_map(slow_power, -1, numbers(), **way))
    assert results == [0.5, 0.25] + [1] * last


@pytest.fixture
def many_cores(monkeypatch):
    """Sixteen of them, and a clock by which every item takes 20 ms."""
    monkeypatch.setattr("tagger.parallel.allowed_cores", lambda: 16)
    monkeypatch.setattr("tagger.parallel.perf_counter", count(0, 0.02).__next__)


def threads_used(items):
    return list(ordered_map(lambda *_: threading.current_thread(), None, range(items), jobs=None))


def test_threads_join_in_once_there_has_been_enough_work(many_cores):
    here = threading.current_thread()
    assert [thread is here for thread in threads_used(20)] == [True] * 4 + [False] * 16
    assert (Workers(None).threads, Workers(0).threads, Workers().threads) == (8, 16, 1)


def test_quick_items_never_start_threads(many_cores, monkeypatch):
    monkeypatch.setattr("tagger.parallel.perf_counter", count(0, 0.0001).__next__)
    assert set(threads_used(5000)) == {threading.current_thread()}


def test_a_source_that_stalls_after_threads_have_joined_in_is_answered(many_cores):
    answered = threading.Semaphore(0)

    def questions():
        for number in range(10):
            yield number
            assert answered.acquire(timeout=60)

    for _ in ordered_map(pow, 2, questions(), jobs=None, live=True):
        answered.release()


def test_the_command_uses_threads_unless_told_not_to(
    corpora, tmp_path, many_cores, small_chunks, monkeypatch
):
    started = []
    monkeypatch.setattr(
        "concurrent.futures.ThreadPoolExecutor",
        lambda threads, name: started.append(threads) or ThreadPoolExecutor(threads, name),
    )
    command = ["tag", str(corpora / "sample-train.conllu"), "-o"]
    assert run([*command, str(tmp_path / "one"), "--jobs", "1"]) == 0 and started == []
    assert run([*command, str(tmp_path / "many")]) == 0 and started == [8]
    assert (tmp_path / "one").read_bytes() == (tmp_path / "many").read_bytes()


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 6),
        ("0::/", {"cpu.max": "900000 100000"}, 6),
        ("0::/jobs/7", {"jobs/cpu.max": "300000 100000", "jobs/7/cpu.max": "max 100000"}, 3),
        ("4:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 6),
        ("", {}, 6),
    ],
)
def test_the_cores_allowed_by_affinity_and_quota(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(6), raising=False)
    files = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="ascii")
    assert allowed_cores(tmp_path) == cores


@pytest.mark.parametrize("jobs", [-1, 1.5, "2"])
def test_a_wrong_number_of_jobs(english, jobs):
    with pytest.raises(TaggerError, match="0 for all cores"):
        english.tag_sents([["a"]], jobs=jobs)


@pytest.mark.parametrize("to", [None, "conllu", "jsonl"])
@pytest.mark.parametrize("name", ["sample-train.conllu", "sample.txt", "sample.vrt"])
def test_jobs_and_chunk_sizes_leave_the_bytes_alone(english, corpora, request, name, to):
    whole, cut = io.BytesIO(), io.BytesIO()
    english.tag_files(corpora / name, whole, to=to, alternatives=1)
    request.getfixturevalue("small_chunks")
    assert len(list(read_corpus(corpora / name).chunks(english.tokenizer.cut))) > 1
    english.tag_files(corpora / name, cut, to=to, alternatives=1, jobs=2)
    assert cut.getvalue() == whole.getvalue() != b""


@pytest.mark.parametrize("tagset", [None, "universal"])
def test_training_gives_one_model_for_any_jobs(corpora, tmp_path, small_chunks, tagset):
    corpus = read_corpus(corpora / "sample-train.conllu", tagset=tagset)
    Tagger.train(list(corpus)).save(tmp_path / "one")
    Tagger.train(corpus, jobs=2).save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_tag_sents_with_jobs(english, novel_sentences):
    expected = english.tag_sents(novel_sentences, decoder="posterior")
    assert english.tag_sents(iter(novel_sentences), decoder="posterior", jobs=2) == expected


def test_the_accurate_preset_with_jobs(corpora, novel_sentences):
    tagger = Tagger.train(read_corpus(corpora / "sample-train.conllu"), preset="accurate")
    assert tagger.tag_sents(novel_sentences, jobs=2) == tagger.tag_sents(novel_sentences)


def test_eight_threads_share_one_tagger(english, novel_sentences):
    def answers(tagger, part):
        sentences = novel_sentences[part::8]
        return (
            [tagger.tag(sentence) for sentence in sentences],
            tagger.tag_sents(sentences, decoder="posterior"),
            tagger.tag_text("\n".join(map(" ".join, sentences)), confidence=True),
            tagger.score_sents(sentences),
        )

    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(answers, [Tagger.load()] * 8, range(8)))
    assert together == [answers(english, part) for part in range(8)]


def test_spellings_are_still_unified_once_their_letters_are_known():
    tagger = Tagger.train([[("é’ж", "A")], *([(word, "B")] for word in ["a", "éж", "жé", "é"])])
    tagger.tag(["жéé", "’e\u0301"])
    assert tagger.tag_text("e\u0301’ж")[0][0].guessed is False


@pytest.mark.parametrize("jobs", [["--jobs", "2"], []], ids=str)
def test_a_slow_pipe_gets_each_answer_at_once(jobs):
    with subprocess.Popen([*TAG, *jobs, "--from", "tokens"], **PIPES) as process:
        for question, answer in [(b"I run\n", b"I/PRON run/VERB\n"), (b"the\n", b"the/DET\n")] * 9:
            process.stdin.write(question)
            assert process.stdout.readline() == answer
    assert process.returncode == 0


def test_an_error_ends_the_run_while_the_pipe_is_still_open():
    with subprocess.Popen([*TAG, "--jobs", "2", "--from", "conllu"], **PIPES) as process:
        process.stdin.write(b"1\tbroken\n\n")
        assert process.wait(60) == 1
        [message] = process.stderr.read().splitlines()
    assert b"<stdin>:1" in message

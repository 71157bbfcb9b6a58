"""Against a real scheduler and worker processes, on the loopback interface."""

import io
import operator
import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain

import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.cli.options import connected
from tagger.parallel import Workers

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def shards(corpora, tmp_path):
    sentences = (corpora / "sample-train.conllu").read_bytes().strip().split(b"\n\n")
    (tmp_path / "in").mkdir()
    for number in range(30):
        data = b"\n\n".join(sentences[number::30]) + b"\n\n"
        (tmp_path / "in" / f"{number:02}.conllu").write_bytes(data)
    return tmp_path / "in"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_commands_give_the_same_bytes_on_a_cluster(client, cli, english, shards, tmp_path):
    scheduler = "--scheduler", client.scheduler.address
    cli("tag", shards, "-o", f"{tmp_path}/out/", *scheduler)
    for shard in shards.iterdir():
        english.tag_files(shard, expected := io.BytesIO())
        assert (tmp_path / "out" / shard.name).read_bytes() == expected.getvalue()
    cli("train", shards, "-o", tmp_path / "there", *scheduler)
    Tagger.train(read_corpus(shards)).save(tmp_path / "here")
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


def test_sentences_in_memory(client, corpora):
    sentences = list(read_corpus(corpora / "sample-train.conllu"))
    there, here = Tagger.train(sentences, client=client), Tagger.train(sentences)
    assert there.tag_sents(sentences, client=client) == here.tag_sents(sentences)


def test_layers_are_learned_and_predicted_there(client, layered_corpus, layered_model, tmp_path):
    tagger = Tagger.train(read_corpus(layered_corpus), client=client)
    tagger.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == layered_model.read_bytes()
    tagger.tag_files(layered_corpus, here := io.BytesIO(), layers="all", to="vertical")
    tagger.tag_files(layered_corpus, tmp_path / "out", layers="all", to="vertical", client=client)
    assert (tmp_path / "out").read_bytes() == here.getvalue()


def test_refinement_agrees_within_rounding(client, corpora):
    sentences = list(read_corpus(corpora / "sample-train.conllu"))
    few, raw = Tagger.train(sentences[:20]), [[word for word, _ in s] for s in sentences]
    there, here = few.refine(raw, client=client), few.refine(raw)
    assert there.score_sents(raw) == pytest.approx(here.score_sents(raw))
    assert there.score_sents(raw) != pytest.approx(few.score_sents(raw))


def test_the_shared_object_reaches_each_worker_once_and_is_then_dropped(client, tmp_path):
    class Arrival:
        """Unpickling it opens a file, which notes each of its uses."""

        def __reduce__(self):
            code = f"open({str(tmp_path)!r} + '/' + __import__('uuid').uuid4().hex, 'w', 1)"
            return eval, (code,)

    before = client.run(lambda dask_worker: set(dask_worker.plugins))
    assert len(list(Workers(client=client).map(io.TextIOWrapper.write, Arrival(), "\n" * 40))) == 40
    uses = [path.stat().st_size for path in tmp_path.iterdir()]
    assert len(uses) == 2 and sum(uses) == 40
    assert client.run(lambda dask_worker: set(dask_worker.plugins)) == before


def test_workers_read_the_shards_that_they_can_see(client, english, shards, tmp_path, monkeypatch):
    (shards / "dirty.slash").write_text("I/X oops run/Y\n")
    paths = sorted(shards.iterdir())
    notes = english.tag_files(paths, f"{tmp_path}/here/", to="jsonl")
    monkeypatch.setattr("tagger.formats.reader.open_source", None)
    assert english.tag_files(paths, f"{tmp_path}/there/", to="jsonl", client=client) == notes != []
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.parametrize("shared", [True, False])
def test_a_bad_line_names_its_shard_and_leaves_no_part(
    client, english, shards, tmp_path, monkeypatch, shared
):
    if not shared:
        monkeypatch.setattr("tagger.parallel.shards._stamp", lambda path: (0, 0))
    (shards / "02.conllu").write_text("# sent_id = 1\n1\tbroken\n")
    for output in ("out/", "whole"):
        with pytest.raises(TaggerError, match=r"02\.conllu:2: expected 10 columns"):
            english.tag_files(shards, f"{tmp_path}/{output}", client=client)
    with pytest.raises(TaggerError, match=r"02\.conllu:2: expected 10 columns"):
        Tagger.train(read_corpus(shards), client=client)
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]
    assert sorted(os.listdir(tmp_path / "out")) == ["00.conllu", "01.conllu"]


def test_a_killed_worker_loses_and_repeats_nothing(client, english, shards):
    workers = client.run(os.getpid)

    class Killer(io.BytesIO):
        def write(self, data):
            if not self.tell():
                held = Counter(a for addresses in client.who_has().values() for a in addresses)
                psutil.Process(workers[max(workers, key=held.__getitem__)]).kill()
            return super().write(data)

    english.tag_files(shards, survived := Killer(), client=client)
    english.tag_files(shards, expected := io.BytesIO())
    assert survived.getvalue() == expected.getvalue()
    assert client.run(os.getpid) != workers


def test_a_worker_killed_while_writing_leaves_no_draft(client, english, shards, tmp_path):
    client.wait_for_workers(2, timeout=60)
    (shards / "00.conllu").write_bytes((shards / "00.conllu").read_bytes() * 10_000)
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    with ThreadPoolExecutor() as threads:
        run = threads.submit(english.tag_files, shards, f"{tmp_path}/there/", client=client)
        writers = []
        while not writers and not run.done():
            writers = [w for w in workers if any("/.0." in file.path for file in w.open_files())]
        writers[0].kill()
        run.result()
    english.tag_files(shards, f"{tmp_path}/here/")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_worker_may_die_while_it_receives_the_shared_object(client):
    client.wait_for_workers(2, timeout=60)
    victim = max(client.run(os.getpid).values())

    class Poison:
        def __reduce__(self):
            return eval, (f"(os := __import__('os')).getpid() != {victim} or os._exit(1)",)

    assert list(Workers(client=client).map(operator.add, Poison(), range(9))) == [*range(1, 10)]
    assert victim not in client.run(os.getpid).values()


def test_a_malformed_address():
    with (
        pytest.raises(TaggerError, match="missing port"),
        connected("127.0.0.1"),
    ):
        pass


def test_an_unreachable_scheduler(cli, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        done = cli("tag", "--scheduler", address, "-o", tmp_path / "out", stdin="Hi", status=1)
    [message] = done.stderr.splitlines()
    assert address in message and "dask scheduler" in message
    assert not os.listdir(tmp_path)


def test_a_scheduler_with_no_workers(monkeypatch):
    monkeypatch.setattr("tagger.parallel.cluster.FIRST_WORKER_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(TaggerError, match="dask worker tcp"),
        connected(cluster.scheduler_address),
    ):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_model_on_the_workers(client, name):
    def plugins():
        on_workers = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        names = [*chain(*on_workers), *client.cluster.scheduler.plugins]
        return [name for name in names if name.startswith("tagger")]

    command = [sys.executable, "-m", "tagger", "tag", "--from", "tokens"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*command, "--scheduler", client.scheduler.address], **pipes) as process:
        process.stdin.write(b"the\n")
        assert process.stdout.readline() == b"the/DET\n" and plugins()
        process.send_signal(getattr(signal, name))
        assert process.wait() == -getattr(signal, name)
    deadline = time.monotonic() + 30
    while plugins():
        assert time.monotonic() < deadline


@pytest.mark.parametrize("late", [False, True])
def test_a_worker_of_another_version_is_named(tmp_path, late):
    (tmp_path / "tagger.py").write_text("__version__ = '0.0.1'")
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        ExitStack() as stack,
    ):

        def join():
            command = [sys.executable, "-m", "distributed.cli.dask_worker", "--no-nanny"]
            command += ["--host", "127.0.0.1", "--no-dashboard", cluster.scheduler_address]
            command += ["--dashboard-address", "127.0.0.1:0"]
            worker = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(worker.kill)
            client.wait_for_workers(1, timeout=120)

        def numbers():
            if late:
                join()
            yield 1

        if not late:
            join()
        with pytest.raises(TaggerError, match=r"worker at tcp:.* it has tagger 0\.0\.1"):
            list(Workers(client=client).map(operator.add, 1, numbers()))


@pytest.mark.parametrize("name", ["a.csv", "a.xml"])
def test_documents_are_tagged_on_workers_as_they_are_here(
    client, english, tmp_path, monkeypatch, name
):
    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", 200)
    (tmp_path / "a.csv").write_text("text\n" + '"It works.\nBuy it."\n' * 50)
    (tmp_path / "a.xml").write_text("<text>" + "<p>It <hi>works</hi>.</p>" * 50 + "</text>")
    here, there = io.BytesIO(), io.BytesIO()
    english.tag_files(tmp_path / name, here)
    english.tag_files(tmp_path / name, there, client=client)
    assert there.getvalue() == here.getvalue()
    assert here.getvalue().count(b"works") == 50

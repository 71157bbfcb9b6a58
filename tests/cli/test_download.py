"""`tagger download`, against a real HTTP server on the loopback interface."""

import errno
import gzip
import io
import json
import os
import signal
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Barrier, Event, Thread
from urllib.error import URLError

import pytest
import truststore

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.cli.app import run
from tagger.languages.downloads import archive_url
from tagger.languages.treebanks import find_treebank, treebanks

HUNGARIAN = find_treebank("hu")
TRAIN = "hu_szeged-ud-train.conllu"
DOWNLOAD = [sys.executable, "-m", "tagger", "download", "hu"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")


class Archives(BaseHTTPRequestHandler):
    """As on GitHub, an archive's address redirects to where the archive is."""

    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(ConnectionError):
            if self.path == "/moved":
                self.server.answer(self)
            else:
                self.send(302, headers={"Location": "/moved"})

    def send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stall(self):
        self.server.stalling.set()
        self.server.closing.wait()

    def log_message(self, *details):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Models go in tmp_path/home, and passing files in tmp_path/passing."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Archives) as server:
        server.asked, server.stalling, server.closing = [], Event(), Event()
        Thread(target=server.serve_forever, args=[0.01]).start()
        (tmp_path / "passing").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "passing"))
        monkeypatch.setenv("TMPDIR", str(tmp_path / "passing"))
        monkeypatch.setenv("TAGGER_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("TAGGER_UD_URL", f"http://127.0.0.1:{server.server_port}/ud/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def files(corpora, monkeypatch):
    """The project's samples, pinned in place of the Hungarian files, with a small dictionary."""
    monkeypatch.setattr(
        "tagger.languages.dictionaries._simplemma_forms", lambda _: [("dogs", "dog", 0)]
    )
    files = {}
    for name in HUNGARIAN.files:
        sample = "sample-train.conllu" if name == TRAIN else "sample-test.conllu"
        files[name] = (corpora / sample).read_bytes()
        monkeypatch.setitem(HUNGARIAN.files, name, git_hash(files[name]))
    return files


def git_hash(content):
    return sha1(f"blob {len(content)}\0".encode() + content).hexdigest()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """With a draft of the same name before the real file, and a name that points outside."""
    others = {f"not-to-release/{TRAIN}": b"draft", "../../outside": b"", "README.md": b""}
    with zipfile.ZipFile(archive := io.BytesIO(), "w", method) as opened:
        for name, content in (others | files).items():
            opened.writestr(f"any-top-folder/{name}", content)
    return archive.getvalue()


def serve(server, archive):
    server.answer = lambda request: request.send(200, archive)


def left_in(folder):
    # On Windows, the files in which pytest captures output have names.
    captured = {path for path in folder.glob("passing/tmp*") if path.is_file()}
    left = [path.name for path in folder.rglob("*") if path not in captured]
    return [name for name in left if name not in ("home", "passing")]


def test_hungarian_from_its_real_files(server, call, treebank, tmp_path):
    splits = [treebank("hu_szeged", split) for split in ("train", "dev", "test")]
    serve(server, zipped({path.stem: gzip.decompress(path.read_bytes()) for path in splits}))
    shown = call("download", "Hungarian").out
    assert server.asked == [f"/ud/UD_Hungarian-Szeged/archive/{HUNGARIAN.commit}.zip", "/moved"]
    assert left_in(tmp_path) == ["hu.tagger"]
    report = evaluate(Tagger.load("hu"), read_corpus(splits[2]))
    assert report.accuracy > 0.92 and report.layers["lemma"] > 0.9
    for score in report.accuracy, report.layers["lemma"], report.layers["feats"]:
        assert f"{score:.2%}" in shown
    assert "CC BY-NC-SA 3.0" in shown and "non-commercial" in shown and "contributors" in shown
    [sentence] = Tagger.load("hu").tag_text("A kormány döntött.")
    assert [token.tag for token in sentence] == ["DET", "NOUN", "VERB", "PUNCT"]


def test_a_downloaded_language_works_offline_under_any_of_its_names(server, files, call, corpora):
    serve(server, zipped(files))
    assert "installed" not in call("download", "--list").out
    call("download", "hu")
    server.asked.clear()
    [row] = [row for row in call("download", "--list").out.splitlines() if "installed" in row]
    assert row.split()[:2] == ["hu", "Hungarian"]
    facts = json.loads(call("info", "HUNGARIAN", "--json").out)
    assert (facts["language"], facts["preset"]) == ("hu", "accurate")
    assert HUNGARIAN.commit in facts["sources"][0]["url"]
    shown = call("info", "hu").out
    for fact in (
        "hu (Hungarian)",
        "CC BY-NC-SA 3.0",
        "non-commercial",
        "UD_Hungarian-Szeged",
        "xpos",
    ):
        assert fact in shown
    assert "/NOUN" in call("tag", "-m", "hu", corpora / "sample.txt").out
    call("eval", corpora / "sample-test.conllu", "--against", "hu", "--json")
    assert server.asked == []


def test_companions_are_checked_learned_from_and_credited(
    server, files, call, monkeypatch, tmp_path
):
    french, archives = find_treebank("fr"), {}
    for treebank in french, *french.companions:
        extra = f"1\t{treebank.repository}\t_\tINTJ\t_\t_\t_\t_\t_\t_\n\n".encode()
        archives[treebank.commit] = dict.fromkeys(treebank.files, extra + files[TRAIN])
        for name in treebank.files:
            monkeypatch.setitem(treebank.files, name, git_hash(extra + files[TRAIN]))
    server.answer = lambda request: request.send(200, zipped(archives[server.asked[-2][-44:-4]]))
    shown = call("download", "fr").out
    sources = [each["name"] for each in json.loads(call("info", "fr", "--json").out)["sources"]]
    assert [name.split(",")[0] for name in sources] == [
        "UD_French-GSD",
        "UD_French-ParisStories",
        "UD_French-Rhapsodie",
        "simplemma",
    ]
    assert all(name in shown for name in sources)
    assert "UD_French-Rhapsodie" in Tagger.load("fr").model.counts.words.strings()
    archives[treebank.commit][name] += b"\n"
    assert f"{name} has changed" in call("download", "fr", status=1).err


def test_a_missing_extra_is_found_before_the_download(server, call, monkeypatch):
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    assert "cjk extra" in call("download", "ja", status=1).err
    assert server.asked == []


def test_the_list_shows_dictionaries_and_companions(server, call):
    rows = {row.split()[0]: row for row in call("download", "--list").out.splitlines()}
    assert "simplemma" in rows["sr"] and "wordfreq" in rows["zh"] and " - " in rows["wo"]
    assert "and 2 more" in rows["fr"]


def test_the_system_s_certificates_decide_whom_to_trust(server, call, monkeypatch):
    def refuse(request, *, context, timeout):
        assert isinstance(context, truststore.SSLContext)
        raise URLError(ssl.SSLCertVerificationError("self-signed certificate"))

    monkeypatch.setattr("tagger.languages.downloads.urlopen", refuse)
    one_error(call, "does not trust", "root certificate")


def test_the_oddities_of_real_treebanks(server, files, call, monkeypatch):
    """Some have words written `_`, lemmas on few words, no XPOS, or no dev file."""
    monkeypatch.delitem(HUNGARIAN.files, *HUNGARIAN.split("dev"))
    for name in HUNGARIAN.files:
        rows = [line.split("\t") for line in files[name].decode().split("\n")]
        for number, row in enumerate(rows):
            if row[0].isdecimal():
                row[1] = row[1] if number % 50 else "_"
                row[2] = "_" if number % 7 else row[2]
                row[4] = "_"
        files[name] = "\n".join(map("\t".join, rows)).encode()
        monkeypatch.setitem(HUNGARIAN.files, name, git_hash(files[name]))
    serve(server, zipped(files))
    shown = call("download", "hu").out
    assert "upos accuracy" in shown and "xpos" not in shown


def test_spacy_takes_a_language_s_name(server, files, call):
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("tagger.integrations.spacy")
    serve(server, zipped(files))
    call("download", "hu")
    nlp = spacy.blank("xx")
    nlp.add_pipe("hmm_tagger", config={"model": "hu"})
    assert nlp("the")[0].pos_ == "DET"


def test_a_model_that_is_not_installed_gives_the_command(server, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "de").mkdir()
    assert "run `tagger download de`" in call("tag", "-m", "de", status=1).err
    with pytest.raises(TaggerError, match="run `tagger download fro`"):
        Tagger.load("old_french")
    assert "de (German)" in call("info", "Germann", status=1).err
    assert "pt (Portuguese)" in call("download", "pt-BR", status=1).err
    assert "--list" in call("download", "../tlh", status=1).err
    assert "comes with the package" in call("download", "English").err
    assert Tagger.load("English").tags == Tagger.load().tags
    call("download", status=2)
    assert server.asked == [] and left_in(tmp_path) == ["de"]


def test_a_file_comes_before_a_language_of_its_name(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy.save("de")
    assert Tagger.load("de").tags == toy.tags


def test_the_table_of_languages(monkeypatch):
    assert len(treebanks()) == 73
    assert all(find_treebank(t.code) is find_treebank(t.language) is t for t in treebanks())
    companions = [companion for each in treebanks() for companion in each.companions]
    assert len(companions) == 9
    for each in treebanks() + companions:
        assert each.split("train") and each.split("test")
        assert {len(bytes.fromhex(digest)) for digest in [each.commit, *each.files.values()]} == {
            20
        }
    assert len(find_treebank("ru").split("train")) == 5
    monkeypatch.delenv("TAGGER_UD_URL")
    assert archive_url(HUNGARIAN).startswith("https://github.com/UniversalDependencies/UD_Hung")


def drip(request, archive):
    request.send(200)
    while not request.server.closing.wait(0.02):
        request.wfile.write(b"P")


def endless(request, archive):
    request.send(200)
    while True:
        request.wfile.write(bytes(1 << 16))


def reset(request, archive):
    request.send(200, archive[:100])
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.rfile.close()
    request.connection.close()


FAILURES = {
    "missing": (lambda r, _: r.send(404), "refused it (HTTP 404)"),
    "broken": (lambda r, _: r.send(503), "refused it (HTTP 503)"),
    "rate limit": (lambda r, _: r.send(429, headers={"Retry-After": "60"}), "in 60 seconds"),
    "spent": (lambda r, _: r.send(403, headers={"X-RateLimit-Remaining": "0"}), "rate limit"),
    "circle": (lambda r, _: r.send(302, headers={"Location": "/moved"}), "HTTP 302"),
    "silent": (lambda r, _: r.stall(), "stalled"),
    "stall": (lambda r, z: (r.send(200, z[:100]), r.stall()), "stalled"),
    "drip": (drip, "stalled"),
    "hung up": (lambda r, _: None, "cut short"),
    "reset": (reset, "cut short"),
    "cut": (lambda r, z: r.send(200, z[:-50], {"Content-Length": len(z)}), "cut short"),
    "cut, no length": (lambda r, z: r.send(200, z[:-50]), "cut short"),
    "cut chunk": (lambda r, _: r.send(200, b"f\r\nP", {"Transfer-Encoding": "chunked"}), "cut"),
    "login page": (lambda r, _: r.send(200, b"<html>"), "no archive"),
    "not HTTP": (lambda r, _: r.wfile.write(b"\x1b[2J\n"), r"cannot download: \x1b"),
    "damaged": (lambda r, z: r.send(200, z[:2000] + bytes(9) + z[2009:]), "damaged"),
    "endless": (endless, "larger than 1,000,000 bytes"),
}


def one_error(call, *words):
    written = call("download", "hu", status=1)
    [message] = written.err.splitlines()
    assert not written.out and all(word in message for word in words), message


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_download_leaves_nothing(server, files, call, tmp_path, monkeypatch, failure):
    answer, cause = FAILURES[failure]
    if cause == "stalled":
        monkeypatch.setattr("tagger.languages.downloads.STALL_SECONDS", 0.2)
    monkeypatch.setattr("tagger.languages.downloads.MAX_ARCHIVE_BYTES", 1_000_000)
    server.answer = lambda request: answer(request, zipped(files))
    one_error(call, "http://127.0.0.1", cause)
    assert left_in(tmp_path) == []


def test_a_server_that_is_not_there(server, call, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TAGGER_UD_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        one_error(call, "cannot download", "check the network")
    monkeypatch.setenv("TAGGER_UD_URL", "no address")
    one_error(call, "TAGGER_UD_URL")


def test_a_wrong_archive_leaves_the_old_model(server, files, call, tmp_path, monkeypatch):
    monkeypatch.setattr("tagger.languages.downloads.MAX_TREEBANK_FILE_BYTES", 1_000_000)
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "hu.tagger").write_text("old")
    for name in files:
        serve(server, zipped(files | {name: files[name].replace(b"NOUN", b"VERB", 1)}))
        one_error(call, name, "has changed")
    serve(server, zipped(files | {TRAIN: bytes(1_000_001)}))
    one_error(call, TRAIN, "larger than")
    serve(server, zipped(files, zipfile.ZIP_BZIP2))
    one_error(call, "unusual")
    serve(server, zipped({name: files[name] for name in files if name != TRAIN}))
    one_error(call, f"has no {TRAIN}")
    assert left_in(tmp_path) == ["hu.tagger"]
    assert (tmp_path / "home" / "hu.tagger").read_text() == "old"


def test_a_home_that_cannot_be_made_is_found_before_the_download(server, call, tmp_path):
    (tmp_path / "home").write_text("a file")
    one_error(call, "TAGGER_HOME", "cannot write")
    assert server.asked == []


def test_a_disk_that_fills_under_the_model(server, files, call, tmp_path, monkeypatch):
    def fsync(descriptor):
        if os.listdir(tmp_path / "home"):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    serve(server, zipped(files))
    one_error(call, "hu.tagger", "No space left")
    assert left_in(tmp_path) == []


@posix
def test_a_disk_that_fills_under_the_download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    serve(server, bytes(100_000))
    command = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *DOWNLOAD]
    done = subprocess.run(command, capture_output=True, text=True)
    [message] = done.stderr.splitlines()
    assert done.returncode == 1 and "cannot write" in message and left_in(tmp_path) == []


@posix
def test_ctrl_c(server, tmp_path):
    server.answer = Archives.stall
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(DOWNLOAD, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, inherited)
        assert server.stalling.wait(120)
        process.send_signal(signal.SIGINT)
        [message] = process.stderr.read().splitlines()
    assert process.returncode == 130 and "interrupted" in message and left_in(tmp_path) == []


def test_two_downloads_at_once(server, files, tmp_path):
    both = Barrier(2)
    server.answer = lambda request: (both.wait(), request.send(200, zipped(files)))
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(run, [["download", "hu"]] * 2)) == [0, 0]
    assert left_in(tmp_path) == ["hu.tagger"]
    assert Tagger.load("hu").tag(["the"]) == [("the", "DET")]

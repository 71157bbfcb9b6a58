"""An output is written whole, to what its name says, or not at all."""

import bz2
import errno
import gzip
import io
import lzma
import os
import stat
import threading

import pytest

from tagger import TaggerError
from tagger.files import atomic_write, escape_controls, whole_writer

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def save(path, data=b"new"):
    with atomic_write(path) as stream:
        stream.write(data)


class Trickle(io.RawIOBase):
    """Takes three bytes at a time, as a pipe may."""

    taken = b""

    def write(self, data):
        self.taken += bytes(data[:3])
        return len(data[:3])


def test_short_writes_are_completed(english, corpora):
    english.tag_files(corpora / "sample.txt", slow := Trickle())
    english.tag_files(corpora / "sample.txt", whole := io.BytesIO())
    assert slow.taken == whole.getvalue() != b""


@posix
def test_a_full_pipe_that_does_not_block_is_waited_for():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    data = bytes(range(256)) * 4_000

    def write():
        with open(writing, "wb", buffering=0) as raw:
            whole_writer(raw).write(data)

    threading.Thread(target=write).start()
    with open(reading, "rb") as stream:
        assert stream.read() == data


@pytest.mark.parametrize(("platform", "broken"), [("win32", True), ("linux", False)])
def test_windows_calls_a_closed_pipe_an_invalid_argument(monkeypatch, platform, broken):
    class Closed(io.RawIOBase):
        def write(self, data):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("sys.platform", platform)
    with pytest.raises(OSError) as caught:
        whole_writer(Closed()).write(b"x")
    assert isinstance(caught.value, BrokenPipeError) == broken


def test_only_what_steers_a_terminal_is_escaped():
    kept = "a\tb\r\nمی\u200cروم\u00a0Å€\n".encode()
    assert escape_controls(kept) == kept
    steering = "\x1b[2J\x9b\x07\x08\r\u202e\u2066"
    assert escape_controls(steering.encode()) == rb"\x1b[2J\x9b\x07\x08\r\u202e\u2066"


@pytest.mark.parametrize(("name", "module"), [("a.gz", gzip), ("a.BZ2", bz2), ("a.vrt.xz", lzma)])
@pytest.mark.parametrize("data", [b"", b"word\n" * 1000], ids=["empty", "text"])
def test_the_extension_chooses_the_compression(tmp_path, name, module, data):
    save(tmp_path / name, data)
    save(tmp_path / f"other-{name}", data)
    packed = (tmp_path / name).read_bytes()
    assert packed and module.decompress(packed) == data
    assert packed == (tmp_path / f"other-{name}").read_bytes()


def test_a_name_never_promises_a_compression_that_was_not_used(toy, tmp_path):
    with pytest.raises(TaggerError, match=r"use \.gz"):
        save(tmp_path / "out.zst")
    with pytest.raises(TaggerError, match="uncompressed"):
        toy.save(tmp_path / "my.tagger.gz")
    assert not os.listdir(tmp_path)


@posix
@pytest.mark.parametrize("linked", [False, True])
def test_an_open_descriptor_is_written_where_it_stands(tmp_path, linked):
    with open(tmp_path / "log", "wb", buffering=0) as log:
        name = f"/dev/fd/{log.fileno()}"
        (tmp_path / "link").symlink_to(name)
        log.write(b"before ")
        save(tmp_path / "link" if linked else name)
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before new after"


@posix
def test_a_named_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=save, args=[pipe]).start()
    assert pipe.read_bytes() == b"new" and pipe.is_fifo()


def test_a_read_only_file_is_left_alone(tmp_path):
    save(path := tmp_path / "gold", b"old")
    path.chmod(0o444)
    with pytest.raises(TaggerError, match="read-only"):
        save(path)
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["gold"]


@posix
def test_a_replaced_file_keeps_its_owner_its_permissions_and_the_links_to_it(tmp_path):
    save(path := tmp_path / "out", b"old")
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    path.chmod(0o640)
    os.utime(path, (0, 0))
    (tmp_path / "link").symlink_to("out")
    save(tmp_path / "link", b"")
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (*owner, 0o640)
    assert status.st_size == 0 and status.st_mtime > 0 and (tmp_path / "link").is_symlink()


@posix
@pytest.mark.parametrize("name", ["a" * 255, "語" * 85, "𠮷" * 63], ids=["1", "3", "4"])
def test_the_longest_names(tmp_path, name):
    save(tmp_path / name)
    assert os.listdir(tmp_path) == [name]


@posix
@pytest.mark.parametrize("name", ["loop", "loop/out", "a" * 256], ids=["loop", "inside", "long"])
def test_an_impossible_name_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(TaggerError, match="cannot write"), atomic_write(tmp_path / name):
        pytest.fail("the work began")
    assert os.listdir(tmp_path) == ["loop"]


def test_a_file_that_another_program_holds_open_is_replaced_or_refused_at_once(tmp_path):
    """Windows cannot replace it, as when Excel shows it."""
    save(path := tmp_path / "out.csv", b"old")
    with open(path, "rb"):
        if os.name == "nt":
            with pytest.raises(TaggerError, match="open in another program"), atomic_write(path):
                pytest.fail("the work began")
        else:
            save(path)
    assert path.read_bytes() == (b"old" if os.name == "nt" else b"new")

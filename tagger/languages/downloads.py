"""Fetch a language's treebanks, check that they are the pinned ones, and make its model."""

import hashlib
import os
import ssl
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from tempfile import TemporaryDirectory, TemporaryFile
from time import monotonic
from typing import IO
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import truststore

from tagger.constants import __version__
from tagger.decoding.engine import Engine
from tagger.errors import DownloadError
from tagger.files import atomic_write, check_writable, writing
from tagger.formats.reader import Corpus, read_corpus
from tagger.languages.dictionaries import language_of
from tagger.languages.named_models import home, path_of
from tagger.languages.treebanks import ORIGIN, Treebank
from tagger.limits import MAX_ARCHIVE_BYTES, MAX_TREEBANK_FILE_BYTES
from tagger.model.model import Parameters
from tagger.parallel import THIS_THREAD, Workers
from tagger.reports.report import Report, evaluate
from tagger.storage import model_file
from tagger.training.supervised import train

# A server has stalled if it takes longer than this to answer, or to send the next so many bytes.
STALL_SECONDS, STALL_BYTES = 30, 16 * 1024
# Takes the bytes received so far, and their total if the server gave one.
OnProgress = Callable[[int, int | None], object]


def archive_url(treebank: Treebank) -> str:
    origin = os.environ.get("TAGGER_UD_URL") or ORIGIN
    return f"{origin.rstrip('/')}/{treebank.repository}/archive/{treebank.commit}.zip"


def fetch(treebank: Treebank, folder: str, on_progress: OnProgress) -> None:
    """Put the treebank's listed files in `folder`."""
    url = archive_url(treebank)
    with writing(folder), TemporaryFile(dir=folder) as archive:
        with closing(_blocks(url, on_progress)) as blocks:
            archive.writelines(blocks)
        archive.flush()
        for name, digest in treebank.files.items():
            content = _member(archive, name, url)
            if _git_hash(content) != digest:
                raise DownloadError(
                    f"{url}: {name} has changed: its hash is not the pinned one. Try again, and "
                    "check any proxy, or mirror in TAGGER_UD_URL"
                )
            with atomic_write(os.path.join(folder, name)) as file:
                file.write(content)


def _blocks(url: str, on_progress: OnProgress) -> Generator[bytes, None, None]:
    try:
        request = Request(url, headers={"User-Agent": f"hmm-pos-tagger/{__version__}"})
        # The system's own root certificates, which Python on macOS does not otherwise read.
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        with urlopen(request, timeout=STALL_SECONDS, context=context) as response:
            total = getattr(response, "length", None)
            received, milestone, deadline = 0, STALL_BYTES, monotonic() + STALL_SECONDS
            while block := response.read1(1 << 16):
                received += len(block)
                if max(received, total or 0) > MAX_ARCHIVE_BYTES:
                    raise DownloadError(
                        f"{url}: is larger than {MAX_ARCHIVE_BYTES:,} bytes, so it is no treebank"
                    )
                if received >= milestone:
                    milestone, deadline = received + STALL_BYTES, monotonic() + STALL_SECONDS
                elif monotonic() > deadline:
                    raise TimeoutError
                on_progress(received, total)
                yield block
            if received < (total or 0):
                raise IncompleteRead(b"")
    except (OSError, HTTPException, ValueError) as error:
        raise DownloadError(f"{url}: {_explained(error)}") from error


def _explained(error: Exception) -> str:
    if isinstance(error, HTTPError):
        error.close()
        wait = error.headers.get("Retry-After", "")
        spent = error.headers.get("X-RateLimit-Remaining") == "0"
        if error.code == HTTPStatus.TOO_MANY_REQUESTS or spent:
            when = f"in {wait} seconds" if wait.isdecimal() else "later"
            return f"the server's rate limit was reached (HTTP {error.code}); try again {when}"
        return (
            f"the server refused it (HTTP {error.code}); try again later, or name a mirror in "
            "TAGGER_UD_URL"
        )
    cause = getattr(error, "reason", error)
    if isinstance(cause, TimeoutError):
        return f"the download stalled, and timed out after {STALL_SECONDS} seconds; try again"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"this system does not trust the server's certificate ({cause!s:.200}); if a proxy "
            "signs it, add the proxy's root certificate to the system's"
        )
    if isinstance(cause, IncompleteRead | ConnectionResetError):
        return "the download was cut short; try again"
    return (
        f"cannot download: {str(cause).strip():.200}; check the network, and TAGGER_UD_URL if set"
    )


def _member(archive: IO[bytes], name: str, url: str) -> bytes:
    """A file straight below the top folder, whose own name varies. Drafts lie deeper."""
    try:
        with ZipFile(archive) as opened:
            for entry in opened.infolist():
                if entry.filename.partition("/")[2] != name:
                    continue
                if entry.file_size > MAX_TREEBANK_FILE_BYTES:
                    raise DownloadError(
                        f"{url}: {name} is larger than {MAX_TREEBANK_FILE_BYTES:,} bytes, so it is "
                        "not the pinned file"
                    )
                # The other methods unpack without regard to the size that is asked for.
                if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise BadZipFile("it is compressed in an unusual way")
                with opened.open(entry) as member:
                    return member.read(entry.file_size)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise DownloadError(
            f"{url}: the download is cut short, damaged or no archive ({error}); try again"
        ) from error
    raise DownloadError(f"{url}: the archive has no {name}; check any mirror in TAGGER_UD_URL")


def _git_hash(content: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(content))
    digest.update(content)
    return digest.hexdigest()


@contextmanager
def download_folder(treebank: Treebank) -> Iterator[str]:
    """A passing folder to fetch into. It checks first that the model can be made and kept."""
    language_of(treebank.code)
    with writing(f"{home()} (the folder of models, which TAGGER_HOME sets)"):
        os.makedirs(home(), exist_ok=True)
        TemporaryFile(dir=home()).close()
    check_writable(path_of(treebank.code))
    with writing("the temporary folder"):
        temporary = TemporaryDirectory(prefix="tagger-")
    with temporary as folder:
        yield folder


def install(
    treebank: Treebank, folder: str, workers: Workers = THIS_THREAD
) -> tuple[Parameters, Report]:
    """Train on the train splits in `folder`, save the model, and score it on the main test split.

    The model appears in one step at the very end, so runs that overlap or fail do no harm.
    """

    def split(each: Treebank, name: str) -> Corpus:
        paths = (os.path.join(folder, file) for file in each.split(name))
        return read_corpus(*paths, format="conllu", column="upos")

    trained = train(
        split(treebank, "train"),
        preset="accurate",
        language=language_of(treebank.code),
        companions=[split(companion, "train") for companion in treebank.companions],
        workers=workers,
    )
    corpora = [each.source for each in (treebank, *treebank.companions)]
    sources = (*corpora, *trained.provenance.sources)
    provenance = trained.provenance._replace(licence=treebank.licence, sources=sources)
    trained = trained._replace(provenance=provenance)
    report = evaluate(Engine(trained), split(treebank, "test"))
    model_file.save(trained, path_of(treebank.code))
    return trained, report

"""Time and memory of `tagger download` at the size of the largest treebank, Russian's.

Its stand-in is made of the six treebanks at hand, repeated with their letters shifted so that the
vocabulary keeps growing. Together they have more feature sets than any one language. A server on
the loopback interface hands it out, and its hashes are pinned in place of Russian's.

    python eval/download.py [WORDS]
"""

import gzip
import hashlib
import json
import os
import random
import sys
import tempfile
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from threading import Thread
from zipfile import ZIP_DEFLATED, ZipFile

from tasks import DATA, TREEBANKS, print_row
from timing import peak_megabytes

from tagger.languages.treebanks import find_treebank

RUSSIAN = find_treebank("ru")
DOWNLOAD = """
import json, sys
from tagger.cli import main
from tagger.languages.treebanks import find_treebank
find_treebank("ru").files.update(json.loads(sys.argv[1]))
sys.argv[1:] = "download", "ru"
main()
"""
# The fields of each of its lines, without the comments.
Sentence = list[list[str]]


def sentences(split: str) -> list[Sentence]:
    found = []
    for name in TREEBANKS:
        packed = (DATA / "ud" / name / f"{name}-ud-{split}.conllu.gz").read_bytes()
        for block in gzip.decompress(packed).decode().strip().split("\n\n"):
            found.append([line.split("\t") for line in block.split("\n") if line[0] != "#"])
    random.Random(0).shuffle(found)
    return found


def stretched(originals: list[Sentence], words: int) -> list[Sentence]:
    made: list[Sentence] = []
    for shift in range(len(ascii_lowercase)):
        alphabets = ascii_lowercase, ascii_uppercase
        shifted = "".join(letters[shift:] + letters[:shift] for letters in alphabets)
        table = str.maketrans("".join(alphabets), shifted)
        for rows in originals:
            made.append(
                [[r[0], r[1].translate(table), r[2].translate(table), *r[3:]] for r in rows]
            )
            words -= sum(row[0].isdecimal() for row in rows)
            if words <= 0:
                return made
    return made


def write_archive(path: Path, words: int) -> tuple[dict[str, str], list[str]]:
    """Return each file's hash, and the numbers of words, forms and feature sets in train."""
    train, names = stretched(sentences("train"), words), RUSSIAN.split("train")
    files = {name: train[part :: len(names)] for part, name in enumerate(names)}
    for split in "dev", "test":
        files[RUSSIAN.split(split)[0]] = stretched(sentences(split), min(words // 10, 20_000))
    hashes = {}
    path.parent.mkdir(parents=True)
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in files.items():
            content = "".join("\n".join(map("\t".join, rows)) + "\n\n" for rows in part).encode()
            archive.writestr(f"top/{name}", content)
            hashes[name] = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    rows = [row for rows in train for row in rows if row[0].isdecimal()]
    sizes = len(rows), len({row[1] for row in rows}), len({row[5] for row in rows})
    return hashes, [f"{size:,}" for size in sizes]


def main() -> None:
    words = int(sys.argv[1]) if sys.argv[1:] else RUSSIAN.train_words
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, RUSSIAN.repository, "archive", f"{RUSSIAN.commit}.zip")
        hashes, sizes = write_archive(archive, words)
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            os.environ["TAGGER_UD_URL"] = f"http://127.0.0.1:{server.server_port}"
            os.environ |= {"TAGGER_HOME": folder, "no_proxy": "127.0.0.1"}
            start = time.perf_counter()
            peak = peak_megabytes(sys.executable, "-c", DOWNLOAD, json.dumps(hashes))
            seconds = time.perf_counter() - start
        model = Path(folder, "ru.tagger").stat().st_size / 2**20
    print_row("words", "forms", "feature sets", "seconds", "peak MB", "model MB", header=True)
    print_row(*sizes, f"{seconds:.0f}", f"{peak:,.0f}", f"{model:.0f}")


if __name__ == "__main__":
    main()

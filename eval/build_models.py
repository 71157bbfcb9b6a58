"""Rebuild the bundled models from the train split of UD_English-EWT r2.16.

python eval/build_models.py PATH/TO/UD_English-EWT
"""

import sys
from pathlib import Path

from tagger import Tagger, read_corpus

PRETRAINED = Path(__file__).parent.parent / "tagger" / "pretrained"

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, column in {"en": "upos", "en-penn": "xpos"}.items():
        path = PRETRAINED / f"{name}.tagger"
        Tagger.train(read_corpus(sys.argv[1], column=column, split="train")).save(path)
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")

"""Pretrained encoders, by their name on the Hugging Face hub or from a folder."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from tagger.errors import TaggerError

# The top third of an encoder adds little to tagging, and half again to the time.
DEPTH = 2 / 3


def load_encoder(name: str) -> tuple[Any, Any]:
    """The tokenizer, and the encoder's lower layers. Code that comes with them is never run."""
    if not os.path.isdir(name) and (os.path.exists(name) or name.startswith((".", "~", os.sep))):
        raise TaggerError(f"{name}: no such folder; the teacher is a folder or a name on the hub")
    try:
        with _quietly():
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            if config.is_encoder_decoder or any("Causal" in a for a in config.architectures or ()):
                raise ValueError("it is not an encoder")
            config.num_hidden_layers = math.ceil(DEPTH * config.num_hidden_layers)
            tokenizer = AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            encoder = AutoModel.from_pretrained(
                name, config=config, dtype=torch.float32, trust_remote_code=False, weights_only=True
            )
    # The loaders have no error class of their own, and pass on those of many libraries.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise TaggerError(
            f"{name}: cannot be the teacher ({cause}). Name a BERT-like encoder that needs no code "
            "of its own, on the Hugging Face hub or in a folder"
        ) from error
    return tokenizer, encoder


def identity(name: str) -> object:
    """A value that changes when the encoder does."""
    if not os.path.isdir(name):
        return name
    files = sorted(path for path in Path(name).iterdir() if path.is_file())
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]


@contextmanager
def _quietly() -> Iterator[None]:
    """The layers that are left out on purpose would be listed as a fault."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)

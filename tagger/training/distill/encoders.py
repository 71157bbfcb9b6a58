"""Pretrained encoders, by their name on the Hugging Face hub or from a folder."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from tagger.errors import TaggerError

# The top third of an encoder adds little to tagging, and half again to the time.
DEPTH = 2 / 3
# How many pieces are read at once. A smaller window could not hold a long word and its context.
MAX_WINDOW, MIN_WINDOW = 254, 16


class Encoder(NamedTuple):
    tokenizer: Any
    network: Any
    window: int


def load_encoder(name: str) -> Encoder:
    """Its lower layers, once they have been seen to work. Code that comes with it is never run."""
    if not os.path.isdir(name) and (os.path.exists(name) or name.startswith((".", "~", os.sep))):
        raise TaggerError(f"{name}: no such folder; the teacher is a folder or a name on the hub")
    try:
        with _quietly():
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            if config.is_encoder_decoder:
                raise ValueError("it is not an encoder, but has a decoder too")
            window = _window(config)
            encoder = Encoder(_tokenizer(name), _network(name, config), window)
            _try_out(encoder)
    # The loaders have no error class of their own, and pass on those of many libraries.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise TaggerError(
            f"{name}: cannot be the teacher ({cause}). Name a BERT-like encoder that needs no code "
            "of its own, on the Hugging Face hub or in a folder"
        ) from error
    return encoder


def _window(config: Any) -> int:
    positions = getattr(config, "max_position_embeddings", None)
    # The special pieces take two positions, and RoBERTa leaves two unused.
    window = MAX_WINDOW if positions is None else min(MAX_WINDOW, positions - 4)
    if window < MIN_WINDOW:
        raise ValueError(f"it has no usable window: max_position_embeddings is {positions}")
    return window


def _tokenizer(name: str) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, trust_remote_code=False)
    # Without its files, a tokenizer is made up of the special pieces and perhaps a word's mark.
    if not {*tokenizer.get_vocab()} - {*tokenizer.all_special_tokens, "▁"}:
        raise ValueError("it has no tokenizer files, so every word would be unknown")
    return tokenizer


def _network(name: str, config: Any) -> Any:
    config.num_hidden_layers = math.ceil(DEPTH * config.num_hidden_layers)
    network, loaded = AutoModel.from_pretrained(
        name,
        config=config,
        dtype=torch.float32,
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    # The pooler sums up a whole text. Tagging has no use for it, and many files lack it.
    faulty = {*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])}
    if missing := sorted(key for key in faulty if "pooler" not in key):
        raise ValueError(f"{len(missing)} of its weights did not load, such as {missing[0]}")
    return network


@torch.no_grad()
def _try_out(encoder: Encoder) -> None:
    tokenizer, network, window = encoder
    try:
        rows = len(network.get_input_embeddings().weight)
    except NotImplementedError:
        raise ValueError("it has no table of word pieces") from None
    if len(tokenizer) > rows:
        raise ValueError(f"its tokenizer has {len(tokenizer):,} pieces, and its weights {rows:,}")
    pieces = torch.full((2, window + 2), len(tokenizer) - 1)
    pieces[1, 1:] = 0
    first, second = network(input_ids=pieces, attention_mask=torch.ones_like(pieces))[0][:, 0]
    if torch.allclose(first, second, rtol=0, atol=1e-6):
        raise ValueError("it is not an encoder: a word cannot see the words after it")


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

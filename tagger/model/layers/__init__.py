"""The layers beside the main tag: lemmas, XPOS and features. Here are the ways users name them."""

from collections.abc import Iterable, Sequence

from tagger.corpus.parsing import LAYERS
from tagger.errors import TaggerError

# "all", "none", or some names, in a list or joined by commas. None is the same as "none".
LayerNames = str | Iterable[str] | None


def named_layers(layers: LayerNames) -> tuple[str, ...] | None:
    """The names in the order given, or None for all that there are."""
    listed = layers.split(",") if isinstance(layers, str) else layers or ()
    names = tuple(dict.fromkeys(str(name).strip().lower() for name in listed))
    if names in (("all",), ("none",)):
        return None if names == ("all",) else ()
    for name in names:
        if name not in LAYERS:
            raise TaggerError(
                f"unknown layer {name!r}; choose all, none, or any of {', '.join(LAYERS)}"
            )
    return names


def lacking(name: str | None, held: Sequence[str]) -> TaggerError:
    """The error for a model that is asked for a layer, or for any, and does not have it."""
    lack = f"has no {name} layer" if name else "has no layers beside its tags"
    others = f", only {' and '.join(held)}" if held else ""
    lexicon = ", or give a lexicon with lemmas" if name in ("lemma", None) else ""
    return TaggerError(
        f"the model {lack}{others}. Train one on a corpus that has "
        f"{'that column' if name else 'them'}, as in `tagger train treebank.conllu -o MODEL`"
        f"{lexicon}"
    )

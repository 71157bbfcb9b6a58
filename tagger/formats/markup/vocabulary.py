"""What each element does to the text around it: in TEI, in HTML, and in any other XML."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class Role:
    # No sentence runs across its tags. The children of the last two are inline.
    BLOCK = "block"
    PARAGRAPH = "paragraph"
    SENTENCE = "sentence"
    # It may stand inside a sentence, but no word runs across its tags.
    PHRASE = "phrase"
    # It may stand inside a word.
    LETTERS = "letters"
    # Its tags count as line breaks.
    LINE = "line"
    # It is read after the block that it interrupts.
    NOTE = "note"
    # It is not part of the text.
    SKIPPED = "skipped"


class Vocabulary(NamedTuple):
    """An element with no role is a phrase if its parent has text of its own, or else a block."""

    roles: Mapping[str, str]
    # Elements whose children are readings of one passage. The first is the text.
    alternatives: Collection[str] = ()


def _roles(**names: str) -> dict[str, str]:
    return {name: getattr(Role, role) for role, listed in names.items() for name in listed.split()}


BREAKING = Role.BLOCK, Role.PARAGRAPH, Role.SENTENCE, Role.NOTE
# With an id, these are documents.
DOCUMENTS = {"TEI", "text", "doc", "document", "article"}
WORDS = {"w", "pc"}
# In TEI, the white space between these elements' children is only layout.
NO_OWN_TEXT = {"choice", "subst", "app"}

# Names that many schemas share. None of them hides any text, or lets two words fuse.
OTHER = Vocabulary(
    _roles(
        BLOCK="TEI text doc document article div sec section body list ul ol table row tr figure "
        "blockquote pre hr front back",
        PARAGRAPH="p para li item cell td th dd dt h1 h2 h3 h4 h5 h6 caption",
        SENTENCE="s",
        PHRASE="hi emph em i b strong span a sub sup italic bold w pc",
        LINE="br lb",
        NOTE="footnote fn",
    )
)
TEI = Vocabulary(
    {
        **OTHER.roles,
        **_roles(
            BLOCK="lg sp castList titlePage floatingText",
            PARAGRAPH="ab head u speaker trailer",
            LETTERS="hi emph add subst supplied unclear damage restore mod choice sic corr orig "
            "reg abbr expan am ex app lem rdg g c m anchor milestone handShift",
            LINE="l lb pb cb space gap caesura",
            NOTE="note figure",
            SKIPPED="teiHeader facsimile standOff del fw metamark desc figDesc",
        ),
    },
    alternatives={"choice", "app"},
)
HTML = Vocabulary(
    {
        **OTHER.roles,
        **_roles(
            BLOCK="html main header footer nav aside form fieldset details dl address center",
            PARAGRAPH="figcaption summary legend option textarea",
            PHRASE="abbr cite code q time label button img del",
            LETTERS="b i u s em strong span font small big mark ins sub sup wbr ruby",
            SKIPPED="title script style template rt rp",
        ),
    }
)
_BY_NAMESPACE = {"http://www.tei-c.org/ns/1.0": TEI, "http://www.w3.org/1999/xhtml": HTML}
_BY_ROOT = {"TEI": TEI, "TEI.2": TEI, "teiCorpus": TEI, "html": HTML, "HTML": HTML}


def vocabulary_of(name: str, attributes: Mapping[str, str], outer: Vocabulary | None) -> Vocabulary:
    """That of an element's namespace, of its name if it is a root, or else that of its parent."""
    prefix, _, local = name.rpartition(":")
    declared = attributes.get(f"xmlns:{prefix}" if prefix else "xmlns", "")
    named = _BY_ROOT.get(local) if outer is None or local == "TEI" else None
    return _BY_NAMESPACE.get(declared) or named or outer or OTHER

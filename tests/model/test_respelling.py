import random
import unicodedata

from tagger.model.words import respelling
from tagger.model.words.canonical import canonical, fuses
from tagger.model.words.respelling import Respeller


def test_every_character_that_can_fuse_is_known_to():
    characters = list(map(chr, range(0x12000)))
    parts = [unicodedata.normalize("NFD", character) for character in characters]
    fusing = {c for part in parts for c in part[1:] if len(unicodedata.normalize("NFC", part)) == 1}
    assert all(map(fuses, fusing)) and all(map(fuses, filter(unicodedata.combining, characters)))
    assert not any(map(fuses, "aéж語한’"))


def test_it_spells_as_canonical_does():
    alphabet = (
        "ae-é’“ıİ\xad\xa0\ufeff\u0301\u0323\u0338=कि़्\u1100\u1161\u11a8한\u212b😀ﬁ\u2060\ud800"
    )
    rng, respeller = random.Random(0), Respeller()
    for length in [*range(12)] * 1000 + [5000]:
        word = "".join(rng.choices(alphabet, k=length))
        found = respeller.respelled(word.encode(errors="surrogatepass"))
        assert found == canonical(word).encode(errors="surrogatepass")


def test_new_words_of_known_clusters_do_not_call_python(monkeypatch):
    respeller = Respeller()
    respeller.respelled("İzmir’de😀किताब".encode())
    monkeypatch.setattr(respelling, "canonical", None)
    assert respeller.respelled("😀İdem’iताकि".encode()) == "😀İdem'iताकि".encode()

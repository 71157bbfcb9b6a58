"""What a model file of the current format holds.

The quoted keys are the format, and the keywords are Python's names, which may change freely. A new
part is a `Maybe` or a `Many`, so that files without it still open, and has its indices checked in
`validation.py`. Any other change needs a new format, and a step in `model_file.py`.
"""

from numpy import float32, float64, int8, int16, int32, int64, uint8, uint32, uint64

from tagger.lattice.lattice import Columns
from tagger.model.counts import Counts, ExpectedCounts, States, Trigrams
from tagger.model.guesser import GuesserWeights
from tagger.model.layers.parameters import (
    Entries,
    Layers,
    LemmatiserWeights,
    ListedLemmas,
    MorphologyWeights,
)
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters, Provenance, Source
from tagger.model.rescorers.network.weights import NEVER_SURE, Network
from tagger.model.rescorers.student.weights import AnalysisHead, Dense, StudentWeights
from tagger.model.settings import Settings
from tagger.model.words.dictionary import DictionaryTables
from tagger.storage.parts import Array, Many, Maybe, Record, Strings, Value
from tagger.tokenizer.conventions import Conventions, SegmenterWeights

WORD_TAGS = Record(
    "word_tags",
    Columns,
    bounds=Array("bounds", int64),
    labels=Array("tags", int32),
    weights=Array("counts", float64),
)
TRIGRAMS = Record(
    "trigrams",
    Trigrams,
    earlier_tags=Array("earlier_tags", int32),
    previous_states=Array("previous_states", int32),
    states=Array("states", int32),
    counts=Array("counts", float64),
)
STATES = Record(
    "states",
    States,
    tags=Array("tags", int32),
    kinds=Array("kinds", int32),
    owners=Array("owners", int32),
)
COUNTS = Record(
    "counts",
    Counts,
    tags=Value("tags", list),
    words=Strings("words"),
    word_tags=WORD_TAGS,
    states=STATES,
    trigrams=TRIGRAMS,
    unchained=Maybe(Array("unchained", float64)),
)
EXPECTED_COUNTS = Record(
    "expected_counts",
    ExpectedCounts,
    frequency=Array("frequency", float64),
    word_tags=WORD_TAGS,
    trigrams=TRIGRAMS,
)
GUESSER = Record("guesser", GuesserWeights, bias=Array("bias", int8), table=Array("table", int8))
LEXICON = Record(
    "lexicon",
    Lexicon,
    words=Strings("words"),
    bounds=Array("bounds", int64),
    tags=Array("tags", int32),
)
DICTIONARY = Record(
    "dictionary",
    DictionaryTables,
    entries=Array("entries", uint8, 2),
    buckets=Array("buckets", int32),
    lemmas=Strings("lemmas"),
    paradigm_of=Array("paradigm_of", int32),
    paradigms=Array("paradigms", int32, 2),
    dotless_i=Value("dotless_i", bool),
)
SETTINGS = Record(
    "settings",
    Settings,
    order=Value("order", int),
    own_state_words=Value("own_state_words", int),
    own_state_word_count=Value("own_state_word_count", int),
    own_state_pair_count=Value("own_state_pair_count", int),
    ending_count=Value("ending_count", int),
    ending_pair_count=Value("ending_pair_count", int),
    backoff=Value("backoff", int, float),
    trigram_power=Value("trigram_power", int, float),
    rare_count=Value("rare_count", int),
    guesser_rate=Value("guesser_rate", int, float),
    guesser_passes=Value("guesser_passes", int),
    guess_weight=Value("guess_weight", int, float),
    candidate_floor=Value("candidate_floor", int, float),
    beam=Value("beam", int, float),
    max_candidates=Maybe(Value("max_candidates", int), 24),
    confidence_power=Value("confidence_power", int, float),
    pruned_doubt=Value("pruned_doubt", int, float),
    ready_words=Value("ready_words", int),
    chain_power=Value("chain_power", int, float),
    word_power=Value("word_power", int, float),
    network_power=Value("network_power", int, float),
    dotless_i=Maybe(Value("dotless_i", bool), False),
    follows_lower_case=Maybe(Value("follows_lower_case", bool), False),
    marks_by_class=Maybe(Value("marks_by_class", bool), False),
)
SEGMENTER = Record(
    "segmenter",
    SegmenterWeights,
    scripts=Value("scripts", list),
    inner_marks=Value("inner_marks", str),
    weights=Array("weights", int8, 2),
    words=Array("words", uint32),
)
TOKENIZER = Record(
    "", Conventions.from_json, stored=Value("tokenizer", dict), segmenter=Maybe(SEGMENTER)
)
NETWORK = Record(
    "network",
    Network,
    templates=Array("templates", int32, 3),
    table=Array("table", int8, 2),
    tag_vectors=Array("tag_vectors", float32, 2),
    least_doubt=Maybe(Value("least_doubt", float), 0.0),
    sure_lead=Maybe(Value("sure_lead", float), NEVER_SURE),
)
ENTRIES = {"rows": Array("rows", uint64), "counts": Array("counts", int16)}
MORPHOLOGY = Record(
    "morphologies",
    MorphologyWeights,
    names=Value("names", list),
    values=Strings("values"),
    tag_bounds=Array("tag_bounds", int32),
    part_bounds=Array("part_bounds", int32),
    parts=Array("parts", int32),
    settling_counts=Array("settling_counts", int32),
    words=Record("words", Entries, **ENTRIES),
    endings=Record("endings", Entries, **ENTRIES),
    weights=Array("weights", int8),
    reads_lemmas=Value("reads_lemmas", bool),
    attributes=Maybe(Array("attributes", int8, 2)),
    lemmas=Maybe(Record("lemmas", Entries, **ENTRIES)),
    unit=Maybe(Value("unit", int), 0),
)
LEMMATISER = Record(
    "lemmatiser",
    LemmatiserWeights,
    rules=Array("rules", int32, 2),
    letters=Array("letters", int32),
    readings=Array("readings", int32, 2),
    words=Record("words", Entries, **ENTRIES),
    stems=Record("stems", Entries, **ENTRIES),
    cuts=Record("cuts", Entries, **ENTRIES),
    reaches=Array("reaches", int32, 2),
    weights=Array("weights", int8),
    unit=Maybe(Value("unit", int), 0),
    final_letters=Maybe(Array("final_letters", int32)),
)
LAYERS = Record(
    "layers",
    Layers,
    tags=Value("tags", list),
    morphologies=Many(MORPHOLOGY),
    lemmatiser=Maybe(LEMMATISER),
    listed=Maybe(Record("listed", ListedLemmas, keys=Strings("keys"), lemmas=Strings("lemmas"))),
    dotless_i=Maybe(Value("dotless_i", bool), False),
)


def _dense(key: str) -> Record:
    weights = Array("weights", int8, 2)
    return Record(
        key, Dense, weights=weights, biases=Array("biases", int32), scales=Array("scales", int32)
    )


STUDENT = Record(
    "student",
    StudentWeights,
    keys=Array("keys", int64),
    table=Array("table", int8, 2),
    projection=_dense("projection"),
    first_scores=_dense("first_scores"),
    hidden=_dense("hidden"),
    second_scores=_dense("second_scores"),
    analysis_head=Maybe(
        Record(
            "analysis_head",
            AnalysisHead,
            analyses=Array("analyses", int32),
            first_scores=_dense("first_scores"),
            second_scores=_dense("second_scores"),
        )
    ),
)
SOURCE = Record(
    "sources",
    Source,
    name=Value("name", str),
    url=Maybe(Value("url", str)),
    licence=Maybe(Value("licence", str)),
    credit=Maybe(Value("credit", str)),
)
PROVENANCE = Record(
    "provenance",
    Provenance,
    language=Maybe(Value("language", str)),
    licence=Maybe(Value("licence", str)),
    sources=Many(SOURCE),
    teacher=Maybe(Value("teacher", str)),
)
MODEL = Record(
    "",
    Parameters,
    counts=COUNTS,
    guesser=GUESSER,
    lexicon=LEXICON,
    settings=SETTINGS,
    conventions=TOKENIZER,
    column=Maybe(Value("column", str, int)),
    expected_counts=Maybe(EXPECTED_COUNTS),
    checked=Maybe(Array("checked", int32)),
    network=Maybe(NETWORK),
    student=Maybe(STUDENT),
    provenance=PROVENANCE,
    layers=Maybe(LAYERS),
    dictionary=Maybe(DICTIONARY),
)

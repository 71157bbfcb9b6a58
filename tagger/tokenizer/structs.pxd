# The types that the compiled stages of the tokenizer pass to one another.

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memset, strchr

# Kinds of character and of piece. Order matters: kinds up to DIGITS make up words and numbers,
# and kinds from FORMAT on are passed over between chunks.
cdef enum:
    BLANK  # What lies outside a sentence.
    MARK
    LOWER
    CASELESS
    UPPER
    TITLE
    MIXED
    DIGITS
    TERMINAL
    OPENER
    CLOSER
    QUOTE
    SYMBOL
    EMOJI
    FORMAT
    SPACE
    NEWLINE
    VOWEL = 32  # A bit beside the kind: the letter, or some letter of the word, may be a vowel.

# What comes before a piece. A BREAK is a blank line or an edge of the text.
cdef enum:
    NO_GAP
    ONE_SPACE
    WIDE_GAP
    LINE_BREAK
    BREAK

# What training knows about a byte of its text, as bits.
cdef enum:
    STARTS_TOKEN = 1
    STARTS_SENTENCE = 2
    STARTS_MULTIWORD = 4
    STARTS_WORD = 8

# Bits beside the number of a letter's script. Anything but a letter has its kind for that number.
cdef enum:
    FIRST_SCRIPT = 32
    UNSPACED = 1 << 10  # The script has no spaces between words. Wide punctuation counts too.
    CAPITAL = 1 << 11
    VOWEL_SIGN = 1 << 12

# How one word of a multiword token is found.
cdef enum:
    WRITTEN
    STEM
    SPELLED

# What text has shown a word to be. Models store these numbers.
cdef enum:
    WORD = 1
    ABBREVIATION
    NEVER_FINAL
    SENTENCE_STARTER
    REPORTING_VERB
    COMPOUND_HEAD
    NUMBER_SUFFIX
    COMMON_WORD
    PRECEDES_NUMBERS

cdef enum:
    MAX_CHUNK_BYTES = 10000  # Bytes with no space, after which the token and the sentence end.
    MAX_SENTENCE_PIECES = 1000  # Pieces, after which the sentence ends at the next space.
    MAX_BOUNDARY_FEATURES = 20
    MAX_ENTITY_BYTES = 32
    PADDING = 4  # The blank pieces on either side of a sentence that is being joined into tokens.
    HORIZON = 12  # How many pieces back the decision on a sentence's end can see.


cdef struct Cursor:
    const unsigned char* text
    int size
    int position
    int character
    bint unspaced  # Whether a segmenter awaits the scripts that have no spaces.
    bint stopped  # Whether the last chunk ended at a stop with no space after it.


# A character with its accents, as the segmenter sees it.
cdef struct Letter:
    uint32_t code  # As in a fingerprint, but all digits are alike, and vowel points are left out.
    uint16_t script
    uint16_t point  # The first of those.
    int start
    int end
    int first_character
    int end_character


# The sizes of the segmenter.
cdef enum:
    WINDOW = 200  # Letters that are decoded at once, under 256. A longer token takes several.
    WINDOW_ROOM = WINDOW + 4  # With two blank cells on either side.
    LONGEST_WORD = 24  # In letters, of the words that are looked up.
    FEATURES = 19
    WORD_FEATURES = 5

# Where a letter stands in its word.
cdef enum:
    BEGIN
    MIDDLE
    END
    SINGLE

# The bits of what the segmenter knows of a word.
cdef enum Known:
    LISTED = 15  # Its class in the dictionary, from 1.
    SEEN = 3 << 4  # How often the corpus has it, from 1 to 3.
    ALONE = 1 << 6  # The corpus has it as a whole token.
    ALWAYS_WHOLE = 1 << 7  # It has it so several times, and never split.
    GOES_ON = 1 << 8  # A longer word begins with it.
    TERM = 1 << 9  # It is one of the user's terms. This is not stored.


# A letter, and the place before it.
cdef struct Cell:
    Letter letter
    uint32_t ngrams[3]  # The first rows of weights for the one, two and three letters that end here.
    uint32_t rows[FEATURES]  # The rows of the weights that its features have.
    int scores[4]  # For each label.
    # In three bits each, the longest word that begins at it, runs through it and ends with it: of
    # the dictionary, and then of the corpus.
    uint32_t longest
    uint32_t lengths  # As bits: the lengths of the known words that end here.
    uint16_t known[LONGEST_WORD + 1]  # What is known of each of those.
    int best  # The score of the best split of the letters before this one.
    int previous  # Where the last word of that split starts.
    bint starts_word


# A run of letters, digits or one punctuation mark, or one emoji. Also a token made of these.
cdef struct Piece:
    uint64_t key  # The fingerprint. That of a single ASCII character is its code.
    uint32_t shape  # The kind and rough length of a word; the mark itself for punctuation.
    int start  # In bytes.
    int end
    int first_character
    int end_character
    unsigned char kind
    unsigned char gap
    unsigned char compound  # Whether this is a token of several pieces, or an HTML entity.
    unsigned char broken  # Whether a line break lies inside it, or before it and is no space.
    unsigned char unspaced  # See UNSPACED.
    unsigned char fixed  # Whether this is a token like a URL, which the segmenter must leave whole.
    unsigned char length  # In characters without their combining marks, up to 255.


ctypedef const Piece* PieceView


cdef inline uint64_t mix(uint64_t first, uint64_t second) noexcept nogil:
    return first * 0xD6E8FEB86659FD93ULL + second


cdef inline uint64_t scramble(uint64_t key) noexcept nogil:
    return mix(key ^ key >> 29, 0)


cdef inline void pad(Piece* pieces, int count) noexcept nogil:
    """Put blank pieces on either side of `pieces[:count]`."""
    cdef int index
    memset(pieces - PADDING, 0, PADDING * sizeof(Piece))
    memset(pieces + count, 0, PADDING * sizeof(Piece))
    for index in range(PADDING):
        pieces[-1 - index].gap = pieces[count + index].gap = BREAK


cdef inline bint is_word(const Piece* piece) noexcept nogil:
    return LOWER <= piece.kind <= DIGITS


cdef inline bint is_letters(const Piece* piece) noexcept nogil:
    return LOWER <= piece.kind < DIGITS


cdef inline bint is_unspaced(const Piece* piece) noexcept nogil:
    """Whether a piece is a run of letters that the segmenter must split."""
    return piece.unspaced and piece.kind == CASELESS


cdef inline int final_mark(const Piece* pieces, int first, int end) noexcept nogil:
    """The last piece before any closing quotes, brackets and emoji."""
    cdef int mark = end - 1
    while mark > max(first, end - 4) and pieces[mark].kind in (CLOSER, QUOTE, EMOJI):
        mark -= 1
    return mark


cdef inline bint is_one_of(const Piece* piece, const char* marks) noexcept nogil:
    """Whether a piece is one of these ASCII marks, or a run of it."""
    cdef unsigned int code = piece.shape >> 8
    return piece.kind > DIGITS and 0 < code < 128 and strchr(marks, code) != NULL


cdef inline bint is_initialism(const Piece* word) noexcept nogil:
    """Whether a word is the last letter of U.S, e.g or Ph.D."""
    if word.length > 1 or word.gap or word[-1].key != c"." or word[-1].gap:
        return False
    return is_letters(word - 2) and word[-2].length < 3


cdef inline uint64_t cased_key(const Piece* word) noexcept nogil:
    """What traits are stored under. It tells Fig from fig, and the g of e.g from a lone one."""
    return mix(mix(word[-2].key, word.key) if is_initialism(word) else word.key, word.kind)


cdef inline uint64_t joined_key(const Piece* left, const Piece* right) noexcept nogil:
    """The key that two runs of letters would have as one."""
    cdef uint64_t key = left.key
    for _ in range(right.length):
        key = mix(key, 0)
    return key + right.key


cdef inline uint64_t outline(const Piece* piece) noexcept nogil:
    """A piece's shape and whether a space precedes it, but not how that space is written."""
    return (<uint64_t>piece.shape << 1) | (piece.gap != NO_GAP)

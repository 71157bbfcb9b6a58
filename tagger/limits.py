"""Sizes past which input is refused. The manual lists them."""

MAX_TAGS = 4_000
MAX_STATES = 12_000
MAX_ALTERNATIVES = 100
MAX_HMM_STATES = 10_000
# Pairs of neighbouring candidates in a sentence that is explained.
MAX_TRELLIS_CELLS = 5_000_000
MAX_TOKEN_BYTES = 100_000
MAX_SENTENCE_BYTES = 64 * 1024 * 1024
# Tagging a sentence takes about 130 bytes a word.
MAX_SENTENCE_WORDS = 3_000_000
# Of a document's id, which is written beside each of its words.
MAX_NAME_BYTES = 4_000
# Of the text that one XML entity stands for.
MAX_ENTITY_CHARACTERS = 100_000
# Of raw text in one call. Files stream, and have no such limit.
MAX_TEXT_BYTES = 1024 * 1024 * 1024
# Of a download, and of each file taken from it. GitHub holds no file of over 100 MB.
MAX_ARCHIVE_BYTES = 1024 * 1024 * 1024
MAX_TREEBANK_FILE_BYTES = 128 * 1024 * 1024

"""File formats in and out. Nothing here knows about models.

To train, `reader.read_corpus` gives a corpus, and `sentences.batches_of` its batches.

To tag, bytes flow through these steps, of which the middle three can run in parallel:

    Corpus.chunks -> parsing.parse -> (a tagger) -> writing.render_piece -> writing.join_pieces
"""

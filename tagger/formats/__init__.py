"""File formats in and out: a module for each, and `table`, which lists them.

To train, `reader.read_corpus` gives a corpus, and `corpus.sentences.batches_of` its batches.

To tag, bytes flow through these steps, of which the middle three can run in parallel:

    Reading.chunks -> corpus.parsing.parse -> a tagger -> writing.render_piece -> join_pieces
"""

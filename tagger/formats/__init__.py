"""File formats in and out: a folder for each family, and `registry`, which lists them.

To train, `reader.read_corpus` gives a corpus, and `corpus.sentences.batches_of` its batches.

To tag, `detect` gives each source a parser. Bytes then flow through these steps, of which the
middle three can run in parallel:

    Corpus.chunks -> corpus.parsing.parse -> a tagger -> writer.render_piece -> join_pieces
"""

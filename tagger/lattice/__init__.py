"""The tagger's Viterbi, forward-backward and expected counts, over a few candidates a word."""

"""`conllu`: the format of Universal Dependencies, and its variant CoNLL-U Plus."""

"""The table of treebanks, their downloads, named models, and the sources of dictionaries."""

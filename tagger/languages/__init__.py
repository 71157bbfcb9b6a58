"""Languages: their treebanks, downloads, dictionaries and named models."""

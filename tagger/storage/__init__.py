"""Model files: their schema, migrations and validation, and where named models are kept."""

"""Sources, chunks, batches and tag sets. Nothing here knows a single format, or a model."""

"""The model file: its schema, its validation, and the formats before this one."""

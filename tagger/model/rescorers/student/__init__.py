"""The student: a small network that learned from a transformer, and sharpens the emissions."""

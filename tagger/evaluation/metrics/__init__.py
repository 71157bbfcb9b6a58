"""The figures of an evaluation, each worked out from arrays of gold and predicted values."""

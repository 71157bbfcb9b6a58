"""Results as tables for a terminal. Only this package, and the progress bar, import Rich."""

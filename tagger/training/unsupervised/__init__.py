"""Learning from text without tags: Baum-Welch, word classes and induction."""

"""Statistical translation from a run: phrase-based and syntax-augmented."""

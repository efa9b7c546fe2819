"""Societies: their YAML, the runtime that runs them, and the runs that they leave."""

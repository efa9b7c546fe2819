"""Measuring and tuning societies: evaluation, training the Arbiter, and sweeps."""

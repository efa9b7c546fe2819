"""Simulation: grids of societies, settings, corpus sizes and seeds."""

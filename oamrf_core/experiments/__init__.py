"""Reproducible set-ups, sweeps and the papers' experiments, as tidy tables."""

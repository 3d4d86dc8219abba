"""Benchmarks. Each module has `run(lab)`, which prints its table."""

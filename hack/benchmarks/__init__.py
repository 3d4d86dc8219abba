"""Benchmarks, and what they share. Each benchmark has `run(bench)`, which prints its tables."""

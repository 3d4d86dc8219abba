"""Seeded faults on real servers, and a checker that knows nothing of the product."""

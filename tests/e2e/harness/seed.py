"""Random numbers for seeded tests."""

import os
import random


def seeded_random():
    """Seeded by TEST_SEED, which hack/test takes from the commit. A failure shows it."""
    seed = int(os.environ.get("TEST_SEED", "0"))
    print(f"TEST_SEED={seed}")
    return random.Random(seed)

"""The topics and groups of a cluster, as uneven as those of a real one."""

import random
from collections import Counter

PARTITIONS_PER_TOPIC = 5  # on average
TOPICS_PER_GROUP = 4
MOST_RECORDS = 20  # in a partition
WORDS = ["billing", "orders", "eu-west", "clickstream", "inventory", "v2", "audit", "fraud_scores"]


class Shape:
    """Each topic has a group that reads it, some have two, and every group is behind."""

    def __init__(self, topics: int, seed: int) -> None:
        self._random = random.Random(seed)
        names = self._names(topics)
        widths = Counter(names + self._skewed(names, topics * (PARTITIONS_PER_TOPIC - 1)))
        self.ends = {
            topic: [self._random.randint(2, MOST_RECORDS) for _ in range(width)]
            for topic, width in widths.items()
        }
        groups = self._names(topics // TOPICS_PER_GROUP)
        readers = groups + self._skewed(groups, topics - len(groups) + topics // 5)
        self.commits: dict[str, dict[str, list[int]]] = {group: {} for group in groups}
        for group, topic in zip(readers, names * 2, strict=False):
            self.commits[group][topic] = [self._random.randrange(1, e) for e in self.ends[topic]]

    def _names(self, count: int) -> list[str]:
        """Most have about 30 characters, and one in ten about 150."""
        lengths = self._random.choices([2, 3, 5, 16], [3, 4, 2, 1], k=count)
        return [
            ".".join([*self._random.choices(WORDS, k=length), str(index)])
            for index, length in enumerate(lengths)
        ]

    def _skewed(self, names: list[str], count: int) -> list[str]:
        weights = [self._random.lognormvariate(0, 1.2) for _ in names]
        return self._random.choices(names, weights, k=count)

    def lags(self) -> dict[str, int]:
        """Each group's unread records."""
        return {
            group: sum(sum(self.ends[topic]) - sum(offsets) for topic, offsets in topics.items())
            for group, topics in self.commits.items()
        }

    def __str__(self) -> str:
        partitions = sum(map(len, self.ends.values()))
        return f"{len(self.ends):,} topics, {partitions:,} partitions, {len(self.commits):,} groups"

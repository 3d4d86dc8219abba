"""One steady pass of the controller and a scrape of its metrics, beside what each peer does to tell
every group's lag. They take turns. A record is written before each turn, and every answer must
have each group's exact lag, so none comes from a cache."""

import statistics
from dataclasses import dataclass, field

from benchmarks import plot
from benchmarks.bench import Bench
from benchmarks.cluster import DELAY, Cluster
from benchmarks.figures import heading, ratio, row, spread
from benchmarks.usage import cpu_seconds
from benchmarks.watchers import LIMIT_SECONDS, PEERS, ConsumerGroupsTool, Ours, Round, Watcher

WARM_UP_ROUNDS, ROUNDS = 4, 9
PATIENCE_SECONDS = 20  # one that has used this much gets no more turns


@dataclass
class Tally:
    watcher: Watcher
    rounds: list[Round] = field(default_factory=list)
    broker_seconds: list[float] = field(default_factory=list)
    timed_out: bool = False

    @property
    def finished(self) -> bool:
        return self.timed_out or sum(done.seconds for done in self.rounds) > PATIENCE_SECONDS

    def take_turn(self, cluster: Cluster) -> None:
        topic = next(iter(cluster.shape.ends))
        cluster.add_record(topic)
        self.watcher.wait_until_due()
        broker_before = cpu_seconds(cluster.broker_pid)
        try:
            self.rounds.append(self.watcher.round(topic))
        except TimeoutError:
            self.timed_out = True
            self.watcher.stop()
            return
        self.broker_seconds.append(cpu_seconds(cluster.broker_pid) - broker_before)
        told, true = self.rounds[-1].lags, cluster.shape.lags()
        if wrong := [(g, told.get(g), lag) for g, lag in true.items() if told.get(g) != lag]:
            raise RuntimeError(f"{self.watcher.name} is wrong (group, told, true): {wrong[:3]}")

    def figures(self) -> dict[str, list[float]]:
        """One that had few turns is judged by the later half of them."""
        cold = min(WARM_UP_ROUNDS, len(self.rounds) // 2)
        return {
            "time": [done.seconds for done in self.rounds[cold:]],
            "refresh": [done.refresh_seconds for done in self.rounds[cold:]],
            "CPU": [done.cpu_seconds for done in self.rounds[cold:]],
            "broker's CPU": self.broker_seconds[cold:],
            "peak RSS": [max(done.peak_rss_mb for done in self.rounds)],
        }


def compete(cluster: Cluster, watchers: list[Watcher]) -> dict[str, dict[str, list[float]]]:
    """The figures of those that answered in time, by name."""
    tallies = [Tally(watcher) for watcher in watchers]
    for _ in range(WARM_UP_ROUNDS + ROUNDS):
        for tally in tallies:
            if not tally.finished:
                tally.take_turn(cluster)
    for watcher in watchers:
        watcher.stop()
    return {tally.watcher.name: tally.figures() for tally in tallies if tally.rounds}


def report(title: str, names: list[str], results: dict[str, dict[str, list[float]]]) -> None:
    heading(title, "time", "before the scrape", "CPU", "broker's CPU", "peak RSS", "rounds")
    for name in names:
        if not (figures := results.get(name)):
            row(name, f"over {LIMIT_SECONDS} s", *[""] * 5)
            continue
        refresh = statistics.median(figures["refresh"])
        row(
            *(name, spread(figures["time"]), f"{1000 * refresh:,.1f} ms" if refresh else ""),
            *(spread(figures["CPU"]), spread(figures["broker's CPU"])),
            *(f"{figures['peak RSS'][0]:.1f} MB", len(figures["time"])),
        )
    ours, *peers = results.values()
    if peers:
        time, cpu, broker, memory = (
            ratio(min((peer[key] for peer in peers), key=statistics.median), ours[key])
            for key in ("time", "CPU", "broker's CPU", "peak RSS")
        )
        row("best peer ÷ kafka-retention", time, "", cpu, broker, memory, "")


def run(bench: Bench) -> None:
    peers = [(peer, program) for peer in PEERS if (program := bench.peer(peer.name))]
    cluster = bench.large
    print(f"\nThe cluster has {cluster.shape}.")
    for delay in (0, DELAY):
        address = cluster.address(delay)
        watchers: list[Watcher] = [Ours(cluster, address)]
        watchers += [peer(cluster, address, program) for peer, program in peers]
        watchers.append(ConsumerGroupsTool(cluster, address))
        results = compete(cluster, watchers)
        title = f"{1000 * delay:.0f} ms of delay" if delay else "no delay"
        report(title, [watcher.name for watcher in watchers], results)
        if bench.options.plot and not delay:
            plot.draw(bench.options.plot, f"Every group's lag: {cluster.shape}", results)

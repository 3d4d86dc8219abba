"""The sidecar at rest, beside each peer set to watch that one group only. Each has been scraped a
few times, and then left alone. Private memory leaves out the pages of programs and libraries."""

import time

from benchmarks.bench import Bench
from benchmarks.figures import heading, row
from benchmarks.usage import memory_mb
from benchmarks.watchers import PEERS
from labkit import web
from labkit.process import Process
from labkit.sidecar import Sidecar

SCRAPES = 3
REST_SECONDS = 10


def run(bench: Bench) -> None:
    programs = [(peer, program) for peer in PEERS if (program := bench.peer(peer.name))]
    cluster = bench.small
    group, commits = next(iter(cluster.shape.commits.items()))
    sidecar = Sidecar(bench.lab, bench.kube.new_namespace(), cluster.kafka, group)
    peers = [peer(cluster, cluster.kafka.bootstrap, program, group) for peer, program in programs]
    for _ in range(SCRAPES):
        web.get(sidecar.port, "/metrics")
        for peer in peers:
            peer.wait_until_due()
            told, true = peer.round(next(iter(commits))).lags, cluster.shape.lags()
            if told.keys() & true.keys() != {group} or told[group] != true[group]:
                raise RuntimeError(f"{peer.name} did not tell the lag of that group alone")
    for peer in peers:
        peer.process.thaw()
    time.sleep(REST_SECONDS)
    page = web.get(sidecar.port, "/metrics")
    saved = web.sums(page, "kafka_retention_sidecar_saved_positions", "group")
    if saved != {group: sum(map(len, commits.values()))}:
        raise RuntimeError(f"the sidecar saved {saved}")

    processes: dict[str, Process] = {"sidecar": sidecar} | {p.name: p.process for p in peers}
    sizes = []
    heading("at rest", "RSS", "private memory")
    for name, process in processes.items():
        sizes.append([memory_mb(process.pid, field) for field in ("VmRSS", "RssAnon")])
        row(name, *(f"{size:.1f} MB" for size in sizes[-1]))
        process.kill()
    if peers:
        ratios = (min(theirs) / ours for ours, *theirs in zip(*sizes, strict=True))
        row("smallest peer ÷ sidecar", *(f"{ratio:.2f}x" for ratio in ratios))

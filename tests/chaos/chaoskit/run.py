"""One run: set up, inject the faults, let everything catch up, and judge."""

import collections
import concurrent.futures
import json
import random
import shutil
import signal
import time

from chaoskit.checker import Violation
from chaoskit.faults import OF_CLIENTS, OF_SERVERS, Fault
from chaoskit.producer import numbered
from chaoskit.world import MIB, Pod, World, patiently
from labkit.controller import wait_until_ready
from labkit.lab import STATE, Lab

SAMPLE_SECONDS = 0.25
ORIGINALS_OF_LOGS = {
    "retention.ms": {"inherited": "604800000"},
    "retention.bytes": {"inherited": "-1"},
    "segment.ms": {"inherited": "604800000"},
    "segment.bytes": {"override": str(MIB)},
}


def inject(world: World, schedule: list[Fault], minutes: float) -> collections.Counter[str]:
    """Returns how many of each kind were carried out."""
    started = time.monotonic()
    done: collections.Counter[str] = collections.Counter()

    def work_through(faults: list[Fault]) -> None:
        for action, seed in faults:
            seconds = time.monotonic() - started
            if seconds > minutes * 60 or world.violations:
                return
            fullest = max(world.disks.peaks.values())
            name = action.__name__
            print(
                f"{time.strftime('%T')} {done.total():4} {name:20} peak {fullest:.0%}", flush=True
            )
            try:
                action(world, random.Random(seed))
                done[name] += 1
            except Exception as error:
                world.violations.append(Violation("stuck", f"{name}: {error!r}"))

    with concurrent.futures.ThreadPoolExecutor() as pool:
        lanes = [
            pool.submit(work_through, [fault for fault in schedule if fault.action in kinds])
            for kinds in (OF_SERVERS, OF_CLIENTS)
        ]
        while concurrent.futures.wait(lanes, SAMPLE_SECONDS).not_done:
            world.disks.sample()
    world.disks.sample()
    return done


def catch_up(world: World) -> None:
    """The sleeping group wakes, every record is read, and the product comes to rest."""
    world.traffic.finish()
    world.traffic.write(1)  # a consumer that has just restarted must show where it resumes
    assert not world.traffic.errors, f"the producer failed: {world.traffic.errors[0]}"
    world.kafka.produce("archive", [numbered(100)])  # a gap shows at the record after it
    world.archive.start()
    written = world.traffic.counts | {"scratch": {0: world.scratch_count}, "archive": {0: 101}}

    def finish(pod: Pod) -> None:
        patiently(lambda: pod.journal.judge().has_read(written[pod.topic]), f"{pod.topic} to end")
        pod.wait_until_saved()

    for pod in world.pods:
        finish(pod)
    wait_until_ready(world.kube)


def judge_originals(world: World) -> list[Violation]:
    state = world.kube.get("ConfigMap", "kafka-retention-main-state-0")["data"]["state.json"]
    found = json.loads(state)["sections"][f"originals/{world.kafka.cluster_id}"]["logs"]["keys"]
    return [] if found == ORIGINALS_OF_LOGS else [Violation("original", f"logs has {found}")]


def judge_exits(world: World) -> list[Violation]:
    return [
        Violation("crash", f"{process.log.stem} exited with {code}:\n{process.tail()}")
        for process in world.products
        if (code := process.stop()) not in (0, -signal.SIGKILL)
    ]


def keep_logs(lab: Lab) -> None:
    kept = STATE / "chaos-logs"
    shutil.rmtree(kept, ignore_errors=True)
    kept.mkdir()
    for path in [*lab.directory.glob("*/*.log"), *lab.directory.glob("*/*.journal")]:
        shutil.copy(path, kept / f"{path.parent.name}-{path.name}")
    print(f"The logs and journals are in {kept}")


def run(world: World, schedule: list[Fault], minutes: float = 30) -> list[Violation]:
    violations = world.violations
    done: collections.Counter[str] = collections.Counter()
    try:
        world.set_up()
        done = inject(world, schedule, minutes)
        catch_up(world)
        violations += judge_originals(world)
    except AssertionError as error:
        violations.append(Violation("stuck", str(error)))
    finally:
        world.traffic.finish()
        for pod in world.pods:
            pod.stop()
        violations += judge_exits(world)
    verdicts = [pod.journal.judge() for pod in world.pods]
    violations += [violation for verdict in verdicts for violation in verdict.violations]
    violations += world.disks.judge()

    print(f"{done.total()} faults:", ", ".join(f"{n} {name}" for name, n in sorted(done.items())))
    print(f"{sum(verdict.reads for verdict in verdicts):,} records read")
    print("Disks peaked at", ", ".join(f"{peak:.1%}" for peak in world.disks.peaks.values()))
    print(f"{len(violations)} violations", *(": ".join(item) for item in violations), sep="\n  ")
    if violations and world.protected:
        keep_logs(world.lab)
    return violations

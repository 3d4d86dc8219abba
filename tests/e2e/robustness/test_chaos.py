"""A short run of hack/chaos, and proof that its checker can fail."""

import pytest

from chaoskit.checker import Journal
from chaoskit.faults import deal
from chaoskit.run import run
from chaoskit.world import CLUSTER, World

KAFKA = CLUSTER


def test_a_few_faults_break_no_promise(lab, kube, kafka):
    kinds = ["move_coordinators", "reassign_partition", "rotate_password"]
    kinds += ["kill_controller", "lose_offsets"]
    assert run(World(lab, kube, kafka, protected=True), deal(1, len(kinds), kinds)) == []


@pytest.mark.long
def test_the_checker_finds_losses_without_the_guard_and_the_sidecar(lab, kube, kafka):
    violations = run(World(lab, kube, kafka, protected=False), deal(1, 1, ["lose_offsets"]))
    assert {violation.kind for violation in violations} >= {"gap", "replay"}
    assert ("gap", "archive, partition 0: never got 10 to 99") in violations


def test_the_checker_allows_a_replay_only_back_to_a_commit_or_a_reset(tmp_path):
    def kinds(*events):
        journal = Journal(tmp_path / f"{len(list(tmp_path.iterdir()))}.journal")
        for event, number in [("read", 0), ("read", 1), ("commit", 1), *events]:
            journal.note(event, 0, number)
        return [violation.kind for violation in journal.judge().violations]

    assert kinds(("read", 1), ("read", 2)) == []
    assert kinds(("read", 0)) == ["replay"]
    assert kinds(("reset", 0), ("read", 0)) == []
    assert kinds(("read", 3)) == ["gap"]
    assert kinds(("recreate", 0), ("read", 1)) == ["gap"]

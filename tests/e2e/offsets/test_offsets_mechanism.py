"""What extension rests on, shown on the broker alone. Offsets last one minute there."""

from harness.offsets import commit_with_retention, group_kinds, idle_group
from labkit.wait import consistently, eventually


def test_a_commit_with_a_retention_time_outlasts_expiry_and_a_restart(kafka):
    kafka.create_topic("orders")
    kafka.produce("orders", 10)
    kinds = group_kinds()
    for kind in kinds:
        for purpose, retention_ms in (
            ("kept", 3_600_000),
            ("brief", 1000),
            ("replaced", 3_600_000),
        ):
            idle_group(kafka, kind, f"{purpose}-{kind}", "orders", 7)
            commit_with_retention(kafka, f"{purpose}-{kind}", "orders", 7, retention_ms)
        kafka.commit(f"replaced-{kind}", "orders", 7)
    # These come last, so that the others are due once these have gone.
    for kind in kinds:
        idle_group(kafka, kind, f"control-{kind}", "orders", 7)

    def alive(purpose):
        return [kind for kind in kinds if kafka.committed(f"{purpose}-{kind}", "orders") == {0: 7}]

    # It overrides the broker's time in both directions, until the partition's next commit.
    eventually(lambda: not alive("brief"), 50)
    assert alive("control") == kinds
    eventually(lambda: not alive("control") and not alive("replaced"), 150, interval=1)
    assert alive("kept") == kinds

    kafka.brokers[0].stop()
    kafka.brokers[0].start()
    kafka.disconnect()
    assert alive("kept") == kinds
    # The expiry of these shows that each coordinator has swept since the restart.
    for kind in kinds:
        for serial in range(3):
            commit_with_retention(kafka, f"witness-{kind}-{serial}", "orders", 7, 1000)
    eventually(lambda: not [name for name in kafka.groups() if name.startswith("witness")])
    consistently(lambda: alive("kept") == kinds, 2, interval=0.5)

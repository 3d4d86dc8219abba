"""A short run of hack/soak. Resident memory means nothing under ASan, which finds leaks itself."""

from harness.product import SANITIZER_ENV, assert_no_sanitizer_report
from labkit.wait import eventually
from soaking import Soak, handles_grew, run


def test_churn_leaks_no_memory_thread_or_descriptor(lab, kube, kafka, monkeypatch):
    for name, value in SANITIZER_ENV.items():
        monkeypatch.setenv(name, value)
    soak = Soak(lab, kube, kafka, residents=5)
    try:
        (early, _), _ = run(soak, passes=50, policies=15)
        assert soak.total("topic_writes") > 10
        # So short a run has few samples, and each may catch several passes at work.
        eventually(lambda: not handles_grew(early, soak.use()))
    finally:
        code = soak.controller.stop()
    assert_no_sanitizer_report(soak.controller.output())
    assert code == 0

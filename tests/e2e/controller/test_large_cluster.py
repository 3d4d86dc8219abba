"""What the controller stores fits Kubernetes' objects, however large the cluster or long a name."""

import json
from types import SimpleNamespace

from harness.policies import Policy, storage
from labkit.ports import free_port


def test_20000_topics_with_the_longest_names_fit(kube, product):
    rules = [{"match": ["*"], "retention": "30d"}]
    unused = SimpleNamespace(bootstrap=f"127.0.0.1:{free_port()}")
    policy = Policy(kube, unused, topics=rules, storage=storage())
    done = product.run(driver="large_cluster", timeout=600)
    # All 300 new losses, for which old ones had to make room, and 200 of those.
    assert done.stdout == "20000 originals, 500 losses\n"

    status = policy.status()
    assert sum(status["counts"].values()) == 20_000
    assert (len(status["topics"]), len(status["volumes"]), len(status["losses"])) == (100, 500, 20)
    (report,) = kube.list("ConfigMap", selector="kafkaretention.io/report")
    assert json.loads(report["data"]["report.json"])["topics"]
    state = kube.list("ConfigMap", selector="kafkaretention.io/state")
    sizes = {
        "policy": len(json.dumps(policy.get(), separators=",:")),
        "report": len(report["data"]["report.json"]),
        "largest state": max(len(item["data"]["state.json"]) for item in state),
    }
    print(sizes, len(state), "ConfigMaps")
    assert max(sizes.values()) < 850 << 10, sizes

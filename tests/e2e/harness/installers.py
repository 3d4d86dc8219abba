"""Claims as each installer names and labels them, under the names that examples/ uses."""

import json

import yaml

from harness.policies import KIND, manifest
from labkit.lab import ROOT


def helm(name, component, instance="kafka", **more):
    labels = {"name": name, "instance": instance, "component": component} | more
    return {f"app.kubernetes.io/{key}": value for key, value in labels.items()}


def bitnami(component, name="kafka"):
    return helm(name, component, **{"part-of": "kafka"})


def redpanda(pool="", name="redpanda"):
    return helm(name, f"{name}{pool}-statefulset", "redpanda")


def strimzi(part, pool=None, cluster="my-cluster"):
    labels = {"cluster": cluster, "name": f"{cluster}-{part}", "kind": "Kafka"}
    labels |= {"pool-name": pool} if pool else {}
    return {f"strimzi.io/{key}": value for key, value in labels.items()}


def confluent(name, kind):
    return {"app": name, "clusterId": "confluent", "type": kind}


def koperator(broker):
    return {"app": "kafka", "kafka_cr": "kafka", "brokerId": broker}


def example_storage(name):
    documents = yaml.safe_load_all((ROOT / f"examples/{name}.yaml").read_text())
    return next(each for each in documents if each["kind"] == KIND)["spec"]["storage"]


def planned_volume(product, kafka, storage, *flags):
    policy = json.dumps(manifest(kafka, storage=storage))
    planned = product.run("plan", "-f", "-", "-o", "json", *flags, stdin=policy)
    (volume,) = json.loads(planned.stdout)["volumes"]
    return volume

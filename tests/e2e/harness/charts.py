"""Helm, and other tools that ship or check the product."""

import subprocess

import yaml

from labkit.lab import ROOT

CHART = ROOT / "charts/kafka-retention"


def tool(*command, stdin="", check=True, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, **options
    )
    assert not check or done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done


def documents(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def template(values, *flags, check=True):
    command = ["helm", "template", "kafka-retention", CHART, "--values=-", *flags]
    return tool(*command, stdin=yaml.safe_dump(values), check=check)


def render(values, *flags):
    """The chart's objects, by kind."""
    kinds = {}
    for document in documents(template(values, *flags).stdout):
        kinds.setdefault(document["kind"], []).append(document)
    return kinds


class Release:
    """A release in the client's namespace. The lab has the CRDs, so by default it brings none."""

    def __init__(self, kube, name="kafka-retention"):
        self.kube, self.name = kube, name
        self.selector = f"app.kubernetes.io/instance={name}"

    def _helm(self, *arguments, **options):
        kube = self.kube
        env = [f"KUBECACHEDIR={kube.directory}/kubectl", f"KUBECONFIG={kube.kubeconfig}"]
        return tool("env", *env, "helm", "--namespace", kube.namespace, *arguments, **options)

    def apply(self, *flags, check=True, **values):
        text = yaml.safe_dump({"crds": {"install": False}} | values)
        return self._helm(
            "upgrade", "--install", self.name, CHART, "--values=-", *flags, stdin=text, check=check
        )

    def uninstall(self):
        self._helm("uninstall", self.name, "--ignore-not-found")


def promtool(*arguments, stdin=""):
    return tool(ROOT / "hack/promtool", *arguments, stdin=stdin)

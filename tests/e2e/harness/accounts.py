"""Service accounts with chosen rights, in the test's namespace."""

from labkit.wait import eventually

POLICIES = ("kafkaretention.io", "kafkaretentionpolicies")
CONFIG_MAPS = ("", "configmaps")


def create_account(kube, name, rights):
    """`rights` maps (group, resource) to verbs. Returns the environment to run as the account."""
    rules = [
        {"apiGroups": [group], "resources": [resource], "verbs": verbs}
        for (group, resource), verbs in rights.items()
    ]
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    kube.create({"kind": "ServiceAccount", "metadata": {"name": name}})
    kube.create(rbac | {"kind": "Role", "rules": rules})
    subject = {"kind": "ServiceAccount", "name": name, "namespace": kube.namespace}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}
    kube.create(rbac | {"kind": "RoleBinding", "subjects": [subject], "roleRef": role})

    (group, resource), verbs = next(iter(rights.items()))
    wanted = {"namespace": kube.namespace, "group": group, "resource": resource, "verb": verbs[0]}
    user = f"system:serviceaccount:{kube.namespace}:{name}"
    review = {"spec": {"user": user, "resourceAttributes": wanted}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: kube.request("POST", path, review)["status"]["allowed"])
    return {"KUBECONFIG": kube.write_kubeconfig(token=kube.service_account_token(name))}

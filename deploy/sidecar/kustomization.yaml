# Adds the sidecar to each workload with the label kafkaretention.io/inject: "true".
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
patches:
  - path: patch.yaml
    target:
      kind: Deployment|StatefulSet|DaemonSet|Job
      labelSelector: kafkaretention.io/inject=true

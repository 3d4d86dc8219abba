# Adds the health check to argocd-cm, in a Kustomize install of Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    files:
      - resource.customizations.health.kafkaretention.io_KafkaRetentionPolicy=health.lua

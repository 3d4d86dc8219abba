# Bind this to the consumer's service account. The chart takes its rules from here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kafka-retention-sidecar
rules:
  - apiGroups: [kafkaretention.io]
    resources: [kafkaoffsetledgers]
    verbs: [get, list, create, patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]

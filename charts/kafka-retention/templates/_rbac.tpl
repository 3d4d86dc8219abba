{{- /* A role and its binding. With no `namespace` they are for the whole cluster. */}}
{{- define "kafka-retention.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "kafka-retention.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  {{- range .accounts }}
  - kind: ServiceAccount
    name: {{ .name | quote }}
    namespace: {{ .namespace | quote }}
  {{- end }}
{{- end }}

{{- define "kafka-retention.controllerRules" -}}
- apiGroups: [kafkaretention.io]
  resources: [kafkaretentionpolicies]
  verbs: [get, list, watch]
- apiGroups: [kafkaretention.io]
  resources: [kafkaretentionpolicies/status]
  verbs: [patch]
# The credentials that a policy names.
- apiGroups: [""]
  resources: [secrets]
  {{- with .Values.rbac.secretNames }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [get]
# The size of the brokers' disks.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list]
# What must outlive the controller, such as each topic's original settings.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, create, update]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# Positions, where a broker cannot extend them.
- apiGroups: [kafkaretention.io]
  resources: [kafkaoffsetledgers]
  verbs: [get, list, create, patch, delete]
{{ include "kafka-retention.strimziRules" . }}
{{- end }}

{{- define "kafka-retention.strimziRules" -}}
# Which topics Strimzi owns.
- apiGroups: [kafka.strimzi.io]
  resources: [kafkatopics]
  verbs: [list{{ if .Values.rbac.strimzi.writeKafkaTopics }}, patch{{ end }}]
{{- end }}

{{- define "kafka-retention.electionRules" -}}
# A right to create cannot be limited to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "kafka-retention.name" . }}]
  verbs: [get, update]
{{- end }}

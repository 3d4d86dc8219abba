{{- $name := include "kafka-retention.name" . }}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "kafka-retention.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "kafka-retention.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval }}
      # So that `namespace` is the policy's, and not the controller's.
      honorLabels: true
{{- if $.Values.sidecar.serviceAccounts }}
{{- $namespaces := list }}
{{- range $.Values.sidecar.serviceAccounts }}{{ $namespaces = append $namespaces .namespace }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}-sidecar
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "kafka-retention.labels" $ | nindent 4 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  namespaceSelector:
    matchNames: {{ uniq $namespaces | toJson }}
  # The port's name finds the sidecars, however they were added.
  selector: {}
  podMetricsEndpoints:
    - port: kafka-retention
      interval: {{ .interval }}
      # A pod whose gate is shut is still Pending.
      filterRunning: false
{{- end }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{- /* Another release's controller must not hide the absence of this one. */}}
{{- $own := "" }}
{{- if $.Values.monitoring.podMonitor.enabled }}
{{- $own = printf "{job=\"%s/%s\"}" $.Release.Namespace $name }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kafka-retention.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "absent(kafka_retention_leader)" (printf "absent(kafka_retention_leader%s)" $own) | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kafka-retention.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  kafka-retention.json: {{ $.Files.Get "files/dashboard.json" | quote }}
{{- end }}
{{- end }}

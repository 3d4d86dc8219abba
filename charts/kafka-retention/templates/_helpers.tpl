{{- define "kafka-retention.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kafka-retention.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kafka-retention.labels" -}}
{{ include "kafka-retention.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "kafka-retention.metadata" -}}
name: {{ include "kafka-retention.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "kafka-retention.labels" . | nindent 2 }}
{{- end }}

{{- define "kafka-retention.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "kafka-retention.name" .) }}
{{- end }}

{{- define "kafka-retention.image" -}}
{{- with .Values.image }}
{{- .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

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

{{- define "kafka-retention.pod" -}}
serviceAccountName: {{ include "kafka-retention.serviceAccount" . | quote }}
automountServiceAccountToken: true
# A Service's variables could be taken for KAFKA_RETENTION_* flags.
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" "topologySpreadConstraints" }}
{{- with get $.Values $field }}
{{- dict $field . | toYaml | nindent 0 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kafka-retention.container" -}}
image: {{ include "kafka-retention.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- if .Values.rbac.create }}
{{- $name := include "kafka-retention.name" . }}
{{- $accounts := list (dict "name" (include "kafka-retention.serviceAccount" .) "namespace" .Release.Namespace) }}
{{- range .Values.watch.namespaces | default (list "") }}
{{- include "kafka-retention.grant" (dict "root" $ "name" $name "namespace" . "rules" "kafka-retention.controllerRules" "accounts" $accounts) }}
{{- end }}
{{- range uniq .Values.rbac.strimzi.namespaces }}
{{- include "kafka-retention.grant" (dict "root" $ "name" (printf "%s-strimzi" $name) "namespace" . "rules" "kafka-retention.strimziRules" "accounts" $accounts) }}
{{- end }}
{{- include "kafka-retention.grant" (dict "root" $ "name" (printf "%s-election" $name) "namespace" .Release.Namespace "rules" "kafka-retention.electionRules" "accounts" $accounts) }}
{{- end }}

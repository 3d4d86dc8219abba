{{- define "kafka-retention.sidecarRules" -}}
{{ (.Files.Get "files/sidecar/role.yaml" | fromYaml).rules | toYaml }}
{{- end }}

{{- $byNamespace := dict }}
{{- range .Values.sidecar.serviceAccounts }}
{{- $_ := set $byNamespace .namespace (append (get $byNamespace .namespace | default list) .) }}
{{- end }}
{{- range $namespace, $accounts := $byNamespace }}
{{- include "kafka-retention.grant" (dict "root" $ "name" (printf "%s-sidecar" (include "kafka-retention.name" $)) "namespace" $namespace "rules" "kafka-retention.sidecarRules" "accounts" $accounts) }}
{{- end }}

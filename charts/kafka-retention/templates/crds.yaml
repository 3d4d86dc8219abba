{{- /* Helm never upgrades a chart's crds/ folder, so these are templates. Deleting one would delete
every policy or ledger, so neither Helm nor Argo CD may. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
---
{{ merge ($.Files.Get $path | fromYaml) (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
{{- end }}

{{- /* Helm refuses a release that holds both a new CRD and an object of its kind. So where a live
cluster lacks the CRD, the policies are hooks, marked so that the next upgrade adopts them. A render
without a cluster, as Argo CD's is, looks nothing up and is always the same. */}}
{{- $api := "kafkaretention.io/v1alpha1" }}
{{- $served := .Capabilities.APIVersions.Has (printf "%s/KafkaRetentionPolicy" $api) }}
{{- $hook := dict }}
{{- if and .Values.policies .Values.crds.install (not $served) (lookup "v1" "Namespace" "" "kube-system") }}
{{- $hook = dict "helm.sh/hook" "post-install,post-upgrade" "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace }}
---
# Holds the policies back until the API server serves the new CRD.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "kafka-retention.metadata" . | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    metadata:
      labels: {{ toJson .Values.podLabels }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "kafka-retention.pod" . | nindent 6 }}
      restartPolicy: OnFailure
      initContainers:
        # A controller that selects no policy. It is ready once it can list them.
        - name: await-crd
          {{- include "kafka-retention.container" . | nindent 10 }}
          restartPolicy: Always
          args:
            - controller
            - --listen=:8080
            - --selector=none,!none
            - --namespace={{ first .Values.watch.namespaces | default .Release.Namespace }}
          startupProbe:
            httpGet: {path: /readyz, port: 8080}
            periodSeconds: 1
            failureThreshold: 300
      containers:
        - name: done
          {{- include "kafka-retention.container" . | nindent 10 }}
          args: [version]
{{- end }}

{{- $wanted := dict }}
{{- range $name, $policy := .Values.policies }}
{{- $namespace := $policy.namespace | default $.Release.Namespace }}
{{- if and $.Values.watch.namespaces (not (has $namespace $.Values.watch.namespaces)) }}
{{- fail (printf "policies.%s is in the namespace %s, which watch.namespaces lacks" $name $namespace) }}
{{- end }}
{{- $_ := set $wanted (printf "%s/%s" $namespace $name) true }}
---
apiVersion: {{ $api }}
kind: KafkaRetentionPolicy
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- merge (dict "app.kubernetes.io/managed-by" $.Release.Service) ($policy.labels | default dict) | toYaml | nindent 4 }}
  {{- with merge (dict) $hook ($policy.annotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- /* JSON keeps every digit of a large number, where a template would print 6.048e+08. */}}
spec: {{ toJson $policy.spec }}
{{- end }}

{{- /* Helm does not delete a hook, so one that left the values before its adoption would stay at work. */}}
{{- if and .Release.IsUpgrade .Values.crds.install $served }}
{{- range (lookup $api "KafkaRetentionPolicy" "" "").items }}
{{- $notes := .metadata.annotations | default dict }}
{{- $ours := and (eq (get $notes "meta.helm.sh/release-name") $.Release.Name) (eq (get $notes "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if and $ours (hasKey $notes "helm.sh/hook") (not (hasKey $wanted (printf "%s/%s" .metadata.namespace .metadata.name))) }}
{{- fail (printf "Helm cannot remove a policy that came with the first install. Run this first: kubectl delete krp %s -n %s" .metadata.name .metadata.namespace) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* A value as CEL, whose maps and lists take mixed types only as dyn. "cel:X" stands for X. */}}
{{- define "kafka-retention.cel" -}}
{{- $items := list }}
{{- if kindIs "map" . }}
{{- range $key, $value := . }}
{{- $items = append $items (printf "%q: %s" $key (include "kafka-retention.cel" $value)) }}
{{- end }}
{{- printf "dyn({\n%s\n})" (join ",\n" $items | indent 2) }}
{{- else if kindIs "slice" . }}
{{- range . }}{{ $items = append $items (include "kafka-retention.cel" .) }}{{ end }}
{{- printf "dyn([%s])" (join ", " $items) }}
{{- else }}
{{- printf "dyn(%s)" (ternary (toString . | trimPrefix "cel:") (toJson .) (toString . | hasPrefix "cel:")) }}
{{- end }}
{{- end }}

{{- define "kafka-retention.labelledPods" -}}
failurePolicy: Fail
matchConstraints:
  objectSelector:
    matchLabels:
      kafkaretention.io/inject: "true"
  resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CREATE]
      resources: [pods]
{{- end }}

{{- if .Values.sidecar.inject }}
{{- $name := printf "%s-inject" (include "kafka-retention.name" .) }}
{{- $version := ternary "v1" "v1beta1" (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy") }}
{{- $pod := (.Files.Get "files/sidecar/patch.yaml" | fromYaml).spec.template.spec }}
{{- $container := first $pod.initContainers }}
{{- $_ := set $container "image" "cel:variables.image" }}
{{- $_ := set $container "imagePullPolicy" .Values.image.pullPolicy }}
{{- range $field, $value := .Values.sidecar.container }}{{ $_ := set $container $field $value }}{{ end }}
{{- $secret := (first $pod.volumes).secret }}
{{- $_ := set $secret "secretName" (printf "cel:object.metadata.?annotations[?\"kafkaretention.io/connection-secret\"].orValue(%q)" $secret.secretName) }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "kafka-retention.labels" . | nindent 4 }}
spec:
  {{- include "kafka-retention.labelledPods" . | nindent 2 }}
  # A mesh's webhook runs after this policy, which then gets a second turn.
  reinvocationPolicy: IfNeeded
  variables:
    - name: image
      expression: {{ include "kafka-retention.image" . | toJson | quote }}
    - name: inits
      expression: object.spec.?initContainers.orValue([])
    - name: position
      expression: variables.inits.map(c, string(c.name)).indexOf("kafka-retention")
    - name: container
      expression: |-
        {{- include "kafka-retention.cel" $container | nindent 8 }}
    - name: volumes
      expression: |-
        {{- include "kafka-retention.cel" $pod.volumes | nindent 8 }}
    # The mounts of the first container that has the folder of its own position files.
    - name: folder
      expression: object.metadata.?annotations[?"kafkaretention.io/positions-from"].orValue("").split(":", 2)
    - name: mounts
      expression: |-
        size(variables.folder) < 2 ? [] : object.spec.containers
          .map(c, c.?volumeMounts.orValue([]).filter(m,
            (variables.folder[1] + "/").startsWith(m.mountPath.endsWith("/") ? m.mountPath : m.mountPath + "/")))
          .filter(found, size(found) > 0)
  mutations:
    # Add it, unless it is there.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.position >= 0 ? [] :
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
            (has(object.spec.volumes) ? [] : [JSONPatch{op: "add", path: "/spec/volumes", value: []}]) +
            [JSONPatch{op: "add", path: "/spec/initContainers/-", value: variables.container}] +
            (size(variables.mounts) == 0 ? [] : variables.mounts[0].map(m, JSONPatch{
              op: "add",
              path: "/spec/initContainers/" + string(size(variables.inits)) + "/volumeMounts/-",
              value: {"name": m.name, "mountPath": m.mountPath, "subPath": m.?subPath.orValue("")}})) +
            variables.volumes.map(v, JSONPatch{op: "add", path: "/spec/volumes/-", value: v})
    # Move it behind other native sidecars: a proxy that waited for our gate would never start.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.position >= 0 &&
          variables.inits.map(c, has(c.restartPolicy)).lastIndexOf(true) > variables.position
            ? [JSONPatch{op: "move", from: "/spec/initContainers/" + string(variables.position), path: "/spec/initContainers/-"}]
            : []
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "kafka-retention.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "kafka-retention.labels" . | nindent 4 }}
spec:
  {{- include "kafka-retention.labelledPods" . | nindent 2 }}
  validations:
    - expression: object.metadata.?annotations[?"kafkaretention.io/groups"].orValue("").trim() != ""
      message: name the consumer's groups in the pod's annotation kafkaretention.io/groups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "kafka-retention.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}

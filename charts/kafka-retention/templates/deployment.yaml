apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kafka-retention.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "kafka-retention.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "kafka-retention.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "kafka-retention.pod" . | nindent 6 }}
      containers:
        - name: controller
          {{- include "kafka-retention.container" . | nindent 10 }}
          args:
            - controller
            - --listen=:8080
            # Also with one replica, since a rollout runs two for a moment.
            - --leader-elect
            - --lease-name={{ include "kafka-retention.name" . }}
            - --log-level={{ .Values.logLevel }}
            - --lag-metrics={{ .Values.monitoring.lagMetrics }}
            {{- range .Values.watch.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- with .Values.watch.selector }}
            - {{ printf "--selector=%s" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "kafka-retention.selector" . | nindent 20 }}
        {{- end }}

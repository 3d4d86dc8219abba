image:
  # No image is published. Build one with hack/image, push it, and name it here.
  repository: kafka-retention
  tag: "" # the chart's appVersion
  digest: "" # wins over the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 2

watch:
  # Only these namespaces, with a Role in each in place of a ClusterRole. They must exist.
  namespaces: []
  # Only policies with these labels, as in "shard=a".
  selector: ""

crds:
  # Turn this off in all but one release of a cluster.
  install: true

rbac:
  create: true
  # If not empty, the only Secrets that the controller may read.
  secretNames: []
  strimzi:
    # With watch.namespaces: the other namespaces that policies name in spec.strimzi.namespaces.
    namespaces: []
    # For policies with spec.strimzi.writeKafkaTopics.
    writeKafkaTopics: false

serviceAccount:
  create: true
  name: "" # the release's full name
  annotations: {}

# KafkaRetentionPolicies by name. Each has a `spec`, and may have a `namespace` (the release's by
# default), `labels` and `annotations`.
policies: {}

logLevel: info
extraArgs: []
extraEnv: []

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true # the image's user is 65532, and OpenShift may choose another
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
topologySpreadConstraints: []
# Replaces the default, which prefers a node for each replica.
affinity: {}

podDisruptionBudget:
  enabled: true # with more than one replica

monitoring:
  # A series for each group and topic.
  lagMetrics: true
  # These two need the Prometheus operator. Its selectors may ask for labels.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard loader.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

sidecar:
  # Adds the sidecar to pods with the label kafkaretention.io/inject: "true". It needs the
  # MutatingAdmissionPolicy API. Turn it on in one release of a cluster at most.
  inject: false
  # The consumers' service accounts, each as {namespace, name}. They get the sidecar's Role.
  serviceAccounts: []
  # Fields that replace the injected container's own, such as resources or securityContext.
  container: {}

# Written by hack/manifests from charts/kafka-retention. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: kafka-retention
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kafka-retention
  namespace: "kafka-retention"
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kafka-retention
      app.kubernetes.io/instance: "kafka-retention"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "kafka-retention"
  namespace: "kafka-retention"
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: kafka-retention
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/version: 0.1.0
  name: kafka-retention
rules:
  - apiGroups: [kafkaretention.io]
    resources: [kafkaretentionpolicies]
    verbs: [get, list, watch]
  - apiGroups: [kafkaretention.io]
    resources: [kafkaretentionpolicies/status]
    verbs: [patch]
  # The credentials that a policy names.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # The size of the brokers' disks.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
  # What must outlive the controller, such as each topic's original settings.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # Positions, where a broker cannot extend them.
  - apiGroups: [kafkaretention.io]
    resources: [kafkaoffsetledgers]
    verbs: [get, list, create, patch, delete]
  # Which topics Strimzi owns.
  - apiGroups: [kafka.strimzi.io]
    resources: [kafkatopics]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: kafka-retention
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/version: 0.1.0
  name: kafka-retention
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kafka-retention
subjects:
  - kind: ServiceAccount
    name: "kafka-retention"
    namespace: "kafka-retention"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: kafka-retention
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/version: 0.1.0
  name: kafka-retention-election
  namespace: kafka-retention
rules:
  # A right to create cannot be limited to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kafka-retention]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: kafka-retention
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/version: 0.1.0
  name: kafka-retention-election
  namespace: kafka-retention
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kafka-retention-election
subjects:
  - kind: ServiceAccount
    name: "kafka-retention"
    namespace: "kafka-retention"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kafka-retention
  namespace: "kafka-retention"
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: kafka-retention
      app.kubernetes.io/instance: "kafka-retention"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: kafka-retention
        app.kubernetes.io/name: kafka-retention
        app.kubernetes.io/version: 0.1.0
    spec:
      serviceAccountName: "kafka-retention"
      automountServiceAccountToken: true
      # A Service's variables could be taken for KAFKA_RETENTION_* flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: controller
          image: "kafka-retention:0.1.0"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          args:
            - controller
            - --listen=:8080
            # Also with one replica, since a rollout runs two for a moment.
            - --leader-elect
            - --lease-name=kafka-retention
            - --log-level=info
            - --lag-metrics=true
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
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: kafka-retention
                    app.kubernetes.io/instance: "kafka-retention"

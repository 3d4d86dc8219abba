# Every field of the spec. Some exclude each other, so there are several policies.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: main
  labels: {app.kubernetes.io/part-of: kafka}
  annotations: {note: "Größe 📦"}
spec:
  kafka:
    bootstrapServers: ["kafka:9093", "[::1]:9093"]
    securityProtocol: SASL_SSL
    tls:
      caSecretRef: {name: kafka-ca, key: ca.crt}
      certSecretRef: {name: retention, key: user.crt}
      keySecretRef: {name: retention, key: user.key}
    sasl:
      mechanism: SCRAM-SHA-512
      username: retention
      passwordSecretRef: {name: retention, key: password}
    config: {client.id: retention}
  storage:
    claims:
      - selector: {matchLabels: {app: kafka}}
        brokerIdOffset: 100
      - selector:
          matchExpressions: [{key: pool, operator: In, values: [a, b]}]
        brokerIdLabel: brokerId
        logDir: /var/lib/kafka
    whenFull: DropUnread
    thresholdPercent: 75
    strategy: Even
  topics:
    - match: ["orders.*", payments]
      retention: 30d
      minRetention: 1d12h
      maxRetention: 90d
      weight: 2.5
      minBytes: 100Mi
      maxBytes: 25G
      segmentBytes: 16777216
      whenFull: KeepUnread
    - match: ["*"]
      retention: untilFull
      guard: false
      dryRun: true
  excludeTopics: ["scratch-*"]
  consumers:
    exclude: ["console-consumer-*", "test group"]
    keepOffsets: false
    brokerOffsetRetention: 7d
  strimzi: {detect: true, writeKafkaTopics: true, namespaces: [topics]}
  brokerDefaults:
    retention: forever
    retentionBytes: 10Gi
    segmentBytes: 268435456
    cleanupPolicy: compact,delete
    cleanerThreads: 2
    cleanerBackoff: 30s
    cleanerEnable: true
    retentionCheckInterval: 1m
    offsetRetention: 30d
  priority: -5
  interval: 1m
  dryRun: true
  suspend: false
---
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: user}
spec:
  kafka:
    bootstrapServers: ["kafka:9093"]
    securityProtocol: SASL_SSL
    sasl:
      mechanism: PLAIN
      usernameSecretRef: {name: retention, key: username}
      passwordSecretRef: {name: retention, key: password}
  storage: {capacity: 100Gi, whenFull: KeepUnread}
---
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: oauth}
spec:
  kafka:
    bootstrapServers: ["kafka:9093"]
    securityProtocol: SASL_SSL
    sasl:
      mechanism: OAUTHBEARER
      oauth:
        tokenEndpointUrl: https://login.example/token
        clientId: retention
        clientSecretRef: {name: retention, key: secret}
        scope: kafka
---
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: token}
spec:
  kafka:
    bootstrapServers: ["kafka:9093"]
    securityProtocol: SASL_SSL
    sasl:
      mechanism: OAUTHBEARER
      tokenSecretRef: {name: retention, key: token}

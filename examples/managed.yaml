# A service outside Kubernetes, with a public CA. There are no claims, so the size is stated.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: managed
spec:
  kafka:
    bootstrapServers: ["broker-1.kafka.example.com:9096"]
    securityProtocol: SASL_SSL
    sasl:
      mechanism: SCRAM-SHA-512
      usernameSecretRef: {name: kafka-login, key: username}
      passwordSecretRef: {name: kafka-login, key: password}
  storage:
    capacity: 10Gi  # of each broker
    # Even also works where the service does not tell the sizes of partitions.
    strategy: Even
    whenFull: DropUnread

# Koperator, with a KafkaCluster named `kafka`. It erases settings of topics that have one of its
# KafkaTopics, so list those under excludeTopics.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: kafka
spec:
  kafka:
    bootstrapServers: ["kafka-headless.kafka.svc:29092"]
  storage:
    claims:
      # The name of a claim ends in random letters, so the id comes from a label. Its annotation
      # mountPath says which log directory is on it.
      - selector: {matchLabels: {kafka_cr: kafka}}
        brokerIdLabel: brokerId
    whenFull: DropUnread

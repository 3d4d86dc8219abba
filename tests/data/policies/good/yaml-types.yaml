apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  dryRun: yes
  suspend: Off
  priority: 010
  storage: {capacity: 1.073741824e+11, whenFull: KeepUnread, thresholdPercent: 80.0}
  topics: [{match: [2024-01-01], maxBytes: 1_000_000_000}]

# 7: spec.storage: set whenFull: DropUnread
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  storage:
    capacity: 100Gi

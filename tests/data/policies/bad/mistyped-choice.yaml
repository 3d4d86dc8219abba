# 9: spec.storage.whenFull: "dropUnread" is not a choice: did you mean DropUnread?
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  storage:
    capacity: 100Gi
    whenFull: dropUnread

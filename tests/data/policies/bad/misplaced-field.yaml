# 8: spec.whenFull: unknown field: move it under storage
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  storage: {capacity: 1Gi}
  whenFull: DropUnread

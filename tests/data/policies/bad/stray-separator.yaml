# 8: not a Kubernetes object
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
---
  dryRun: true

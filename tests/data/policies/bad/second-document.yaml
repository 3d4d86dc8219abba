# 13: spec.interval: write a duration from 1s
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
---
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: second}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  interval: 1w

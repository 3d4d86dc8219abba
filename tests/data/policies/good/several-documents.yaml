---
# Source: chart/templates/nothing.yaml
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
data:
  script: |
    ---
    kind: KafkaRetentionPolicy
---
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
  priority: 1
---

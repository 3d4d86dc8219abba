# 9: spec.excludeTopics[1]: must be a string, not true or false: put it in quotes
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  excludeTopics:
    - se
    - no

# 9: spec.topics[0].retension: unknown field: did you mean retention?
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  topics:
    - match: [orders]
      retension: 30d

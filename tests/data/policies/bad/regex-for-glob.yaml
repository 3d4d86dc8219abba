# 8: spec.topics[0].match[0]: "^orders$" is not allowed. Letters, digits
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  topics:
    - match: [^orders$]

# 9: spec.topics[0].retention: write forever, untilFull, or a duration
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  topics:
    - match: [orders]
      retention: 604800000

# 9: spec.kafka.config.socket.timeout.ms: must be a string, not a number: put it in quotes
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka:
    bootstrapServers: ["kafka:9092"]
    config:
      socket.timeout.ms: 30000

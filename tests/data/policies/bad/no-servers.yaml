# 6: spec.kafka.bootstrapServers: is required. Brokers to start from
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {securityProtocol: SSL}

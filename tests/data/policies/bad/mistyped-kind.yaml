# 3: kind: "KafkaRetentionPolcy" is not a choice: did you mean KafkaRetentionPolicy?
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolcy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}

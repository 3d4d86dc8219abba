# 4: metadata.name: "Main" is not allowed. A name has lower-case letters
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: Main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}

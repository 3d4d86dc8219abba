# 2: apiVersion: "kafkaretention.io/v1" is not a choice: did you mean kafkaretention.io/v1alpha1?
apiVersion: kafkaretention.io/v1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}

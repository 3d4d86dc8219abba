apiVersion: v1
kind: List
metadata:
  resourceVersion: ""
items:
  - apiVersion: kafkaretention.io/v1alpha1
    kind: KafkaRetentionPolicy
    metadata:
      creationTimestamp: null
      generation: 3
      name: main
    spec:
      kafka:
        bootstrapServers:
          - kafka:9092
    status:
      observedGeneration: 3

apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata: {name: main}
spec:
  kafka: {bootstrapServers: ["kafka:9092"]}
  topics:
    - &short {match: [logs], retention: 1d, weight: 2}
    - <<: *short
      match: [metrics]
    # kubectl lets a merge replace what stands above it, and the first of a list win.
    - retention: 9d
      <<: [{match: [traces], weight: 3}, *short]

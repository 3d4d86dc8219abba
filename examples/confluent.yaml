# Confluent for Kubernetes, with a Kafka named `kafka` and its internal listener.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: kafka
spec:
  kafka:
    bootstrapServers: ["kafka.confluent.svc:9071"]
  storage:
    claims:
      # data0-kafka-N belongs to broker N, plus the offset if the Kafka has the annotation
      # platform.confluent.io/broker-id-offset. The label app has the Kafka's name, so the claims
      # of ZooKeeper and of the KRaft controllers do not match.
      - selector: {matchLabels: {app: kafka}}
        brokerIdOffset: 0
    whenFull: DropUnread

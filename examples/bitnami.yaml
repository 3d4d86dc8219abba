# Bitnami's chart, installed as the release `kafka`, with its default SASL user.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: kafka
spec:
  kafka:
    bootstrapServers: ["kafka.kafka.svc:9092"]
    securityProtocol: SASL_PLAINTEXT
    sasl:
      mechanism: SCRAM-SHA-256
      username: user1
      # With several users this key holds a list; then make a Secret with the one password.
      passwordSecretRef: {name: kafka-user-passwords, key: client-passwords}
  storage:
    claims:
      # `kafka-retention init` writes these for your release. The logs-... claims of logPersistence
      # have the same labels, and are ignored.
      # data-kafka-controller-N belongs to node N + controller.minId. With controllerOnly, remove
      # this selector.
      - selector:
          matchLabels:
            app.kubernetes.io/instance: kafka
            app.kubernetes.io/component: controller-eligible
        brokerIdOffset: 0  # the chart's controller.minId
      # data-kafka-broker-N belongs to node N + broker.minId.
      - selector:
          matchLabels:
            app.kubernetes.io/instance: kafka
            app.kubernetes.io/component: broker
        brokerIdOffset: 100  # the chart's broker.minId, often 0 after a move from ZooKeeper
    whenFull: DropUnread

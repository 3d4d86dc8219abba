# Redpanda's chart, installed as the release `redpanda`, with its default TLS. Redpanda's operator
# erases settings of topics that have one of its Topic resources, so list those under excludeTopics.
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: redpanda
spec:
  kafka:
    bootstrapServers: ["redpanda.redpanda.svc:9093"]
    securityProtocol: SSL
    tls:
      caSecretRef: {name: redpanda-default-cert, key: ca.crt}
  storage:
    claims:
      # datadir-redpanda-N belongs to the broker that advertises the pod redpanda-N, whatever its
      # id. The tiered cache's claims have the same labels, and are ignored.
      - selector:
          matchLabels:
            app.kubernetes.io/name: redpanda
            app.kubernetes.io/instance: redpanda
    whenFull: DropUnread

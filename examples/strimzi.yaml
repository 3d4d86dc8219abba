# A Strimzi cluster named my-cluster, with a TLS listener on 9093 that takes client certificates.
# The KafkaUser has the ACLs of docs/permissions.md; leave out `authorization` if the cluster has none.
apiVersion: kafka.strimzi.io/v1  # v1beta2 before Strimzi 0.49
kind: KafkaUser
metadata:
  name: retention
  labels: {strimzi.io/cluster: my-cluster}
spec:
  authentication: {type: tls}
  authorization:
    type: simple
    acls:
      - resource: {type: cluster}
        operations: [Describe, DescribeConfigs]
      - resource: {type: topic, name: "*"}
        operations: [Describe, DescribeConfigs, AlterConfigs, Read, Delete]
      - resource: {type: group, name: "*"}
        operations: [Describe, Read]
---
apiVersion: kafkaretention.io/v1alpha1
kind: KafkaRetentionPolicy
metadata:
  name: my-cluster
spec:
  kafka:
    bootstrapServers: ["my-cluster-kafka-bootstrap.kafka.svc:9093"]
    securityProtocol: SSL
    tls:
      caSecretRef: {name: my-cluster-cluster-ca-cert, key: ca.crt}
      certSecretRef: {name: retention, key: user.crt}
      keySecretRef: {name: retention, key: user.key}
  storage:
    claims:
      # A claim's name ends in its node's id. Those of controller-only nodes are ignored.
      # strimzi.io/name is the same in every node pool, and leaves ZooKeeper's claims out.
      - selector:
          matchLabels:
            strimzi.io/cluster: my-cluster
            strimzi.io/name: my-cluster-kafka
    whenFull: DropUnread
  strimzi:
    # Without this, topics that have a KafkaTopic are reported and not sized.
    writeKafkaTopics: true

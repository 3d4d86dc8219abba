apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkaoffsetledgers.kafkaretention.io
spec:
  group: kafkaretention.io
  scope: Namespaced
  names:
    kind: KafkaOffsetLedger
    listKind: KafkaOffsetLedgerList
    plural: kafkaoffsetledgers
    singular: kafkaoffsetledger
    shortNames: [kol]
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Group
          type: string
          jsonPath: .spec.group
        - name: Partitions
          type: integer
          jsonPath: .spec.partitions
        - name: Saved
          type: date
          jsonPath: .spec.savedAt
        - name: By
          type: string
          jsonPath: .spec.savedBy
        - name: Cluster
          type: string
          jsonPath: .spec.clusterId
          priority: 1
        - name: Policy
          type: string
          jsonPath: .spec.policy
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: >-
            The saved positions of one consumer group on one Kafka cluster. kafka-retention writes
            it, and puts the positions back once the brokers have forgotten them.
          type: object
          required: [spec]
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What was saved.
              type: object
              required: [formatVersion]
              # A newer format's fields must survive while this CRD is installed.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                formatVersion:
                  description: A program that knows only older formats leaves the ledger alone.
                  type: integer
                  minimum: 1
                group:
                  description: The group's name.
                  type: string
                groupBase64:
                  description: The name's exact bytes, if it has some that text cannot hold.
                  type: string
                clusterId:
                  description: The positions are restored to this cluster only.
                  type: string
                policy:
                  description: The policy for which the controller keeps it; absent for a sidecar's.
                  type: string
                savedAt:
                  description: The time of the last save.
                  type: string
                  format: date-time
                savedBy:
                  description: The pod or host that made the last save.
                  type: string
                partitions:
                  description: How many positions it holds.
                  type: integer
                topics:
                  description: The positions, by topic.
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name:
                        description: The topic's name.
                        type: string
                      id:
                        description: The topic's id. A re-created topic has another.
                        type: string
                      positions:
                        description: >-
                          Each is "PARTITION OFFSET", then the leader epoch (-1 for none) and the
                          metadata in base64, where there are any.
                        type: array
                        x-kubernetes-list-type: atomic
                        items:
                          type: string

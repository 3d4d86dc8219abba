# As the controller wrote it, indented, with names in place of two ids and the address.
kind: ConfigMap
apiVersion: v1
metadata:
  name: kafka-retention-main-state-0
  labels:
    kafkaretention.io/section-823412d1eacb6795: 'true'
    kafkaretention.io/section-9bc78c12abd75904: 'true'
    kafkaretention.io/section-cb9d69d28e370d5f: 'true'
    kafkaretention.io/state: 'true'
    kafkaretention.io/state-of: fa6326e08d7998b2
  annotations:
    kafkaretention.io/policy: main
data:
  state.json: |
    {
     "version": 1,
     "sections": {
      "losses": {
       "orders/TOPIC_ID/0/1/billing": {
        "group": "billing",
        "topic": "orders",
        "partition": 0,
        "firstOffset": "1",
        "lastOffset": "4",
        "time": "2027-01-02T10:41:40Z"
       }
      },
      "originals/CLUSTER_ID": {
       "orders": {
        "id": "TOPIC_ID",
        "keys": {
         "retention.ms": {
          "override": "86400000"
         },
         "segment.ms": {
          "inherited": "604800000"
         },
         "retention.bytes": {
          "inherited": "-1"
         },
         "segment.bytes": {
          "inherited": "1073741824"
         }
        },
        "wrote": {
         "retention.ms": [
          86400000,
          172800000
         ],
         "segment.ms": [
          604800000,
          172800000
         ]
        }
       },
       "(brokers)": {
        "log.retention.ms": {
         "original": null,
         "wrote": [
          null,
          "2592000000"
         ]
        },
        "log.cleaner.backoff.ms": {
         "original": "20000",
         "wrote": [
          "20000",
          "30000"
         ]
        }
       }
      },
      "policy": {
       "spec": {
        "kafka": {
         "bootstrapServers": [
          "kafka:9092"
         ],
         "securityProtocol": "PLAINTEXT"
        },
        "consumers": {
         "exclude": [
          "replay-*"
         ],
         "keepOffsets": true
        },
        "strimzi": {
         "detect": true,
         "writeKafkaTopics": true
        }
       }
      }
     }
    }

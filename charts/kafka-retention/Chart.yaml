apiVersion: v2
name: kafka-retention
description: Sizes Kafka topics to their disks, and protects unread records and consumer offsets
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [kafka, retention, operator]

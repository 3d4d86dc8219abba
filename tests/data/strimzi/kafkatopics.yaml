# The shape of Strimzi's KafkaTopic, as far as it matters here. A test serves one of the versions.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkatopics.kafka.strimzi.io
spec:
  group: kafka.strimzi.io
  scope: Namespaced
  names: {kind: KafkaTopic, plural: kafkatopics}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties: &properties
            spec:
              type: object
              properties:
                topicName: {type: string}
                partitions: {type: integer}
                config: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                topicName: {type: string}
                topicId: {type: string}
    - name: v1beta2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties: *properties

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kafkaretentionpolicies.kafkaretention.io
spec:
  group: kafkaretention.io
  scope: Namespaced
  names:
    kind: KafkaRetentionPolicy
    listKind: KafkaRetentionPolicyList
    plural: kafkaretentionpolicies
    singular: kafkaretentionpolicy
    shortNames: [krp]
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Disk-Safe
          type: string
          jsonPath: .status.conditions[?(@.type=="DiskSafe")].status
        - name: Records-Safe
          type: string
          jsonPath: .status.conditions[?(@.type=="RecordsSafe")].status
        - name: Offsets-Safe
          type: string
          jsonPath: .status.conditions[?(@.type=="OffsetsSafe")].status
        - name: Applied
          type: integer
          jsonPath: .status.counts.applied
        - name: Held
          type: integer
          jsonPath: .status.counts.held
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Status
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          description: >-
            Sizes the topics of one Kafka cluster to its disks, sets their time limits, and protects unread
            records and consumer offsets.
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
              description: The retention that the cluster should have.
              type: object
              required: [kafka]
              x-kubernetes-validations:
                - rule: >-
                    has(self.storage) || self.topics.all(r, !has(r.minBytes) && !has(r.maxBytes) && !has(r.segmentBytes)
                    && !has(r.whenFull) && !(has(r.retention) && type(r.retention) == string && r.retention
                    == 'untilFull'))
                  message: >-
                    untilFull, minBytes, maxBytes, segmentBytes and whenFull need spec.storage
              properties:
                kafka:
                  description: How to reach the Kafka cluster.
                  type: object
                  required: [bootstrapServers]
                  x-kubernetes-validations:
                    - rule: has(self.sasl) == self.securityProtocol.startsWith('SASL_')
                      message: set sasl together with securityProtocol SASL_SSL or SASL_PLAINTEXT
                    - rule: '!has(self.tls) || self.securityProtocol.endsWith(''SSL'')'
                      message: tls needs securityProtocol SSL or SASL_SSL
                  properties:
                    bootstrapServers:
                      description: Brokers to start from, each as host:port.
                      type: array
                      minItems: 1
                      maxItems: 32
                      items:
                        type: string
                        maxLength: 261
                        x-kubernetes-validations:
                          - rule: >-
                              self.matches('^([a-zA-Z0-9._-]+|\\[[0-9a-fA-F:.]+\\]):[0-9]{1,5}$') && int(self.find('[0-9]+$'))
                              >= 1 && int(self.find('[0-9]+$')) <= 65535
                            message: write one host:port per item, such as kafka:9092 or [::1]:9092
                    securityProtocol:
                      description: The listener's protocol.
                      type: string
                      enum: [PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL]
                      default: PLAINTEXT
                    tls:
                      description: Certificates for SSL and SASL_SSL, in PEM.
                      type: object
                      x-kubernetes-validations:
                        - rule: has(self.certSecretRef) == has(self.keySecretRef)
                          message: set certSecretRef and keySecretRef together
                      properties:
                        caSecretRef:
                          description: >-
                            The CA that signed the brokers' certificates. Without it, the system's store is
                            trusted.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                        certSecretRef:
                          description: The client certificate, for mutual TLS.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                        keySecretRef:
                          description: The client certificate's private key.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                    sasl:
                      description: Credentials for SASL_PLAINTEXT and SASL_SSL.
                      type: object
                      required: [mechanism]
                      x-kubernetes-validations:
                        - rule: >-
                            self.mechanism == 'OAUTHBEARER' || (has(self.username) != has(self.usernameSecretRef)
                            && has(self.passwordSecretRef) && !has(self.oauth) && !has(self.tokenSecretRef))
                          message: >-
                            PLAIN and SCRAM take passwordSecretRef, one of username and usernameSecretRef,
                            and nothing else
                        - rule: >-
                            self.mechanism != 'OAUTHBEARER' || (has(self.oauth) != has(self.tokenSecretRef)
                            && !has(self.username) && !has(self.usernameSecretRef) && !has(self.passwordSecretRef))
                          message: OAUTHBEARER takes one of oauth and tokenSecretRef, and nothing else
                      properties:
                        mechanism:
                          description: The SASL mechanism.
                          type: string
                          enum: [PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER]
                        username:
                          description: The user, for PLAIN and SCRAM.
                          type: string
                          minLength: 1
                          maxLength: 1024
                        usernameSecretRef:
                          description: The user, from a Secret.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                        passwordSecretRef:
                          description: The password, for PLAIN and SCRAM.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                        oauth:
                          description: Client credentials, for OAUTHBEARER.
                          type: object
                          required: [tokenEndpointUrl, clientId, clientSecretRef]
                          properties:
                            tokenEndpointUrl:
                              description: The http:// or https:// URL that gives tokens.
                              type: string
                              minLength: 1
                              maxLength: 2048
                              pattern: ^https?://
                            clientId:
                              description: The client's id.
                              type: string
                              minLength: 1
                              maxLength: 1024
                            clientSecretRef:
                              description: The client's secret.
                              type: object
                              required: [name, key]
                              properties:
                                name:
                                  description: The Secret, in the policy's namespace.
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                key:
                                  description: The key in its data.
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                            scope:
                              description: The scope to ask for.
                              type: string
                              minLength: 1
                              maxLength: 1024
                        tokenSecretRef:
                          description: A ready token that something else renews, for OAUTHBEARER.
                          type: object
                          required: [name, key]
                          properties:
                            name:
                              description: The Secret, in the policy's namespace.
                              type: string
                              minLength: 1
                              maxLength: 253
                            key:
                              description: The key in its data.
                              type: string
                              minLength: 1
                              maxLength: 253
                    config:
                      description: >-
                        librdkafka properties from an allowlist, applied last. Values are strings.
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 4096
                storage:
                  description: The brokers' disks. Omit it to manage time limits and offsets only.
                  type: object
                  x-kubernetes-validations:
                    - rule: has(self.whenFull)
                      message: >-
                        set whenFull: DropUnread (the oldest unread records go when the disk is full) or KeepUnread
                        (the disk fills)
                    - rule: has(self.claims) != has(self.capacity)
                      message: set either claims or capacity
                  properties:
                    claims:
                      description: >-
                        The brokers' PersistentVolumeClaims. A claim belongs to the broker whose id ends its
                        name.
                      type: array
                      minItems: 1
                      maxItems: 32
                      items:
                        type: object
                        required: [selector]
                        x-kubernetes-validations:
                          - rule: '!has(self.brokerIdOffset) || !has(self.brokerIdLabel)'
                            message: set brokerIdOffset or brokerIdLabel, not both
                        properties:
                          selector:
                            description: A label selector for PersistentVolumeClaims in the policy's namespace.
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that a claim must have.
                                type: object
                                maxProperties: 32
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                              matchExpressions:
                                description: Conditions that a claim's labels must meet.
                                type: array
                                maxItems: 32
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key:
                                      description: The label.
                                      type: string
                                      minLength: 1
                                      maxLength: 317
                                    operator:
                                      description: How the label relates to the values.
                                      type: string
                                      enum: [In, NotIn, Exists, DoesNotExist]
                                    values:
                                      description: For In and NotIn.
                                      type: array
                                      maxItems: 64
                                      items:
                                        type: string
                                        maxLength: 63
                          brokerIdOffset:
                            description: Added to the number that ends a claim's name.
                            type: integer
                            format: int32
                            minimum: 0
                            maximum: 1000000000
                          brokerIdLabel:
                            description: A label that holds the broker's id, in place of the name.
                            type: string
                            minLength: 1
                            maxLength: 317
                          logDir:
                            description: >-
                              The log directory on these claims, or a directory above it, where a broker has
                              volumes of different sizes.
                            type: string
                            minLength: 1
                            maxLength: 4096
                    capacity:
                      description: The size of every volume, where there are no claims.
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            string(self).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') && !quantity(string(self)).isLessThan(quantity('1Mi'))
                            && quantity(string(self)).isLessThan(quantity('1Ei'))
                          message: >-
                            write a size from 1Mi to below 1Ei as a Kubernetes quantity, such as 100Mi, 25Gi
                            or 25G (100m is a tenth of a byte, and there is no unit GB)
                    whenFull:
                      description: >-
                        What gives when unread records no longer fit. DropUnread deletes the oldest of them
                        and keeps the disk safe. KeepUnread keeps them and lets the disk fill.
                      type: string
                      enum: [DropUnread, KeepUnread]
                    thresholdPercent:
                      description: >-
                        How much of a volume holds history. The rest pays for Kafka's overshoot.
                      type: integer
                      minimum: 10
                      maximum: 95
                      default: 80
                    strategy:
                      description: >-
                        Adaptive gives every topic the same hours of history. Even gives every partition the
                        same bytes.
                      type: string
                      enum: [Adaptive, Even]
                      default: Adaptive
                topics:
                  description: >-
                    Rules. The first that matches a topic wins, and a topic that none matches is left alone.
                  type: array
                  minItems: 1
                  default:
                    - match: ['*']
                  maxItems: 200
                  items:
                    type: object
                    required: [match]
                    # Older API servers ignore maxLength on an int-or-string, take it for megabytes of text,
                    # and refuse the CRD as too costly. They do not when it is read through a list from here.
                    x-kubernetes-validations:
                      - rule: >-
                          !has(self.retention) || [self.retention].all(v, type(v) == int ? v in [0, -1] :
                          v in ['forever', 'untilFull', '0', '-1'] ||
                          (v.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                          [int('0' + v.find('^[0-9]+d').replace('d', '')) * 86400 +
                          duration('0h' + v.substring(v.indexOf('d') + 1)).getSeconds()]
                          .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)))
                        fieldPath: .retention
                        message: >-
                          write forever, untilFull, or a duration from 1s to 3650d with its unit, such as 90m,
                          36h, 30d or 1d12h
                      - rule: >-
                          !has(self.minBytes) || [self.minBytes].all(v,
                          string(v).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') &&
                          !quantity(string(v)).isLessThan(quantity('1Mi')) &&
                          quantity(string(v)).isLessThan(quantity('1Ei')))
                        fieldPath: .minBytes
                        message: >-
                          write a size from 1Mi to below 1Ei as a Kubernetes quantity, such as 100Mi, 25Gi or
                          25G (100m is a tenth of a byte, and there is no unit GB)
                      - rule: >-
                          !has(self.maxBytes) || [self.maxBytes].all(v,
                          string(v).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') &&
                          !quantity(string(v)).isLessThan(quantity('1Mi')) &&
                          quantity(string(v)).isLessThan(quantity('1Ei')))
                        fieldPath: .maxBytes
                        message: >-
                          write a size from 1Mi to below 1Ei as a Kubernetes quantity, such as 100Mi, 25Gi or
                          25G (100m is a tenth of a byte, and there is no unit GB)
                      - rule: >-
                          !has(self.segmentBytes) || [self.segmentBytes].all(v,
                          string(v).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') &&
                          !quantity(string(v)).isLessThan(quantity('1Mi')) &&
                          quantity(string(v)).isLessThan(quantity('2Gi')))
                        fieldPath: .segmentBytes
                        message: >-
                          write a size from 1Mi to below 2Gi as a Kubernetes quantity, such as 100Mi, 25Gi or
                          25G (100m is a tenth of a byte, and there is no unit GB)
                      - rule: >-
                          !has(self.minBytes) || !has(self.maxBytes) ||
                          [self.minBytes].all(least, [self.maxBytes].all(most,
                          !isQuantity(string(least)) || !isQuantity(string(most)) ||
                          !quantity(string(most)).isLessThan(quantity(string(least)))))
                        message: >-
                          make minBytes no larger than maxBytes
                      - rule: >-
                          !has(self.maxRetention) || (has(self.retention) && [self.retention].all(v, type(v) == string &&
                          v.matches('^([0-9]+[dhms])+$') &&
                          int('0' + v.find('^[0-9]+d').replace('d', '')) * 86400 +
                          duration('0h' + v.substring(v.indexOf('d') + 1)).getSeconds() <=
                          int('0' + self.maxRetention.find('^[0-9]+d').replace('d', '')) * 86400 +
                          duration('0h' + self.maxRetention.substring(self.maxRetention.indexOf('d') + 1)).getSeconds()))
                        message: >-
                          maxRetention needs a retention that is a duration, and no longer than it
                      - rule: >-
                          !has(self.minRetention) || !has(self.retention) || [self.retention].all(v, type(v) == int ||
                          !v.matches('^([0-9]+[dhms])+$') ||
                          int('0' + v.find('^[0-9]+d').replace('d', '')) * 86400 +
                          duration('0h' + v.substring(v.indexOf('d') + 1)).getSeconds() >=
                          int('0' + self.minRetention.find('^[0-9]+d').replace('d', '')) * 86400 +
                          duration('0h' + self.minRetention.substring(self.minRetention.indexOf('d') + 1)).getSeconds())
                        message: >-
                          make minRetention no longer than retention
                    properties:
                      match:
                        description: >-
                          Topic names, with * and ? as wildcards. Compacted topics, topics that start with
                          _ and topics with no limits match only by their exact name.
                        type: array
                        minItems: 1
                        maxItems: 1000
                        items:
                          description: Letters, digits and ._- with the wildcards * and ?, not a regular expression.
                          type: string
                          minLength: 1
                          maxLength: 249
                          pattern: ^[a-zA-Z0-9._*?-]+$
                      retention:
                        description: >-
                          A duration such as 36h or 30d; forever (also 0 and -1) for no time and no size limit;
                          or untilFull for no time limit and a size from the budget. Without it, the topic's
                          time limit stays as it is.
                        x-kubernetes-int-or-string: true
                        maxLength: 32
                      weight:
                        description: >-
                          Scales the topic's share: its hours of history under Adaptive, its bytes under Even.
                        type: number
                        minimum: 0.01
                        maximum: 1000
                        default: 1
                        # Against a whole number, the API server rounds `minimum` down to 0.
                        x-kubernetes-validations:
                          - rule: self >= 0.01
                            message: must be at least 0.01
                      minBytes:
                        description: The least size limit, per partition.
                        x-kubernetes-int-or-string: true
                        maxLength: 32
                      maxBytes:
                        description: The greatest size limit, per partition.
                        x-kubernetes-int-or-string: true
                        maxLength: 32
                      segmentBytes:
                        description: >-
                          A fixed segment size, in place of one that follows the topic's share. It is raised
                          to twice the topic's max.message.bytes.
                        x-kubernetes-int-or-string: true
                        maxLength: 32
                      minRetention:
                        description: History this young counts as unread, for readers that do not commit.
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: >-
                              self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                              [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                              duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                              .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                            message: >-
                              write a duration from 1s to 3650d, in whole numbers with units from the largest
                              down, such as 90m, 36h, 30d or 1d12h
                      maxRetention:
                        description: >-
                          The time limit rises to this while a group is about to lose records to it.
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: >-
                              self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                              [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                              duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                              .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                            message: >-
                              write a duration from 1s to 3650d, in whole numbers with units from the largest
                              down, such as 90m, 36h, 30d or 1d12h
                      whenFull:
                        description: Overrides storage.whenFull for these topics.
                        type: string
                        enum: [DropUnread, KeepUnread]
                      guard:
                        description: False lets changes to these topics delete unread records.
                        type: boolean
                        default: true
                      dryRun:
                        description: Plan and report these topics' changes, but make none.
                        type: boolean
                        default: false
                excludeTopics:
                  description: Topics to leave alone, whatever the rules say.
                  type: array
                  maxItems: 1000
                  items:
                    description: Letters, digits and ._- with the wildcards * and ?, not a regular expression.
                    type: string
                    minLength: 1
                    maxLength: 249
                    pattern: ^[a-zA-Z0-9._*?-]+$
                consumers:
                  description: Which consumer groups are protected, and how.
                  type: object
                  default: {}
                  properties:
                    exclude:
                      description: >-
                        Groups whose records and offsets are not protected, with * and ? as wildcards.
                      type: array
                      default: [console-consumer-*]
                      maxItems: 1000
                      items:
                        type: string
                        minLength: 1
                        maxLength: 1024
                    keepOffsets:
                      description: Keep an idle group's offsets for as long as its records live.
                      type: boolean
                      default: true
                    groups:
                      description: Choices for some readers. The first entry that matches a reader's name applies.
                      type: array
                      maxItems: 100
                      items:
                        type: object
                        required: [match]
                        properties:
                          match:
                            description: Names of groups, or mirror:ALIAS, with * and ? as wildcards.
                            type: array
                            minItems: 1
                            maxItems: 1000
                            items:
                              type: string
                              minLength: 1
                              maxLength: 1024
                          rewind:
                            description: It may start again this far behind its position, as from a savepoint.
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: >-
                                  self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                                  [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                                  duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                                  .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                                message: >-
                                  write a duration from 1s to 3650d, in whole numbers with units from the largest
                                  down, such as 90m, 36h, 30d or 1d12h
                          maxLag:
                            description: Its unread records are protected only while they are younger than this.
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: >-
                                  self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                                  [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                                  duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                                  .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                                message: >-
                                  write a duration from 1s to 3650d, in whole numbers with units from the largest
                                  down, such as 90m, 36h, 30d or 1d12h
                          whenFull:
                            description: For the topics that it reads. KeepUnread here or on a topic wins.
                            type: string
                            enum: [DropUnread, KeepUnread]
                          keepOffsets:
                            description: In place of consumers.keepOffsets. Its records are protected either way.
                            type: boolean
                    brokerOffsetRetention:
                      description: The brokers' offset retention, for those that hide the setting.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                            [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                            duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                            .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                          message: >-
                            write a duration from 1s to 3650d, in whole numbers with units from the largest
                            down, such as 90m, 36h, 30d or 1d12h
                strimzi:
                  description: Topics that a Strimzi KafkaTopic owns. By default they are found, and not written.
                  type: object
                  x-kubernetes-validations:
                    - rule: self.detect || !self.writeKafkaTopics
                      message: writeKafkaTopics needs detect
                  properties:
                    writeKafkaTopics:
                      description: Put the limits into the KafkaTopic, except those that someone else sets there.
                      type: boolean
                      default: false
                    namespaces:
                      description: Where the KafkaTopics are, if not in the namespaces that the controller watches.
                      type: array
                      minItems: 1
                      maxItems: 32
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                    detect:
                      description: False says that no Topic Operator serves this cluster, so none is looked for.
                      type: boolean
                      default: true
                brokerDefaults:
                  description: >-
                    Cluster-wide defaults, which every topic without a setting of its own inherits. Only those
                    that are given are managed.
                  type: object
                  properties:
                    retention:
                      description: Sets log.retention.ms to a duration, or forever.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            self == 'forever' ||
                            self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                            [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                            duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                            .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                          message: >-
                            write a duration from 1s to 3650d, in whole numbers with units from the largest
                            down, such as 90m, 36h, 30d or 1d12h
                    retentionBytes:
                      description: Sets log.retention.bytes, which is per partition.
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            string(self).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') &&
                            !quantity(string(self)).isLessThan(quantity('1Mi')) &&
                            quantity(string(self)).isLessThan(quantity('1Ei'))
                          message: >-
                            write a size from 1Mi to below 1Ei as a Kubernetes quantity, such as 100Mi, 25Gi
                            or 25G (100m is a tenth of a byte, and there is no unit GB)
                    segmentBytes:
                      description: Sets log.segment.bytes.
                      x-kubernetes-int-or-string: true
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            string(self).matches('^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$') &&
                            !quantity(string(self)).isLessThan(quantity('1Mi')) &&
                            quantity(string(self)).isLessThan(quantity('2Gi'))
                          message: >-
                            write a size from 1Mi to below 2Gi as a Kubernetes quantity, such as 100Mi, 25Gi
                            or 25G (100m is a tenth of a byte, and there is no unit GB)
                        - rule: >-
                            !isQuantity(string(self)) || !quantity(string(self)).isLessThan(quantity('2Mi'))
                          message: make it 2Mi or more, to hold a whole batch
                    cleanupPolicy:
                      description: Sets log.cleanup.policy.
                      type: string
                      enum: [delete, compact, 'compact,delete']
                    cleanerThreads:
                      description: Sets log.cleaner.threads.
                      type: integer
                      minimum: 1
                      maximum: 64
                    cleanerBackoff:
                      description: Sets log.cleaner.backoff.ms.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                            [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                            duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                            .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                          message: >-
                            write a duration from 1s to 3650d, in whole numbers with units from the largest
                            down, such as 90m, 36h, 30d or 1d12h
                    cleanerEnable:
                      description: Compared with log.cleaner.enable, which takes a restart.
                      type: boolean
                    retentionCheckInterval:
                      description: Compared with log.retention.check.interval.ms, which takes a restart.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                            [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                            duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                            .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                          message: >-
                            write a duration from 1s to 3650d, in whole numbers with units from the largest
                            down, such as 90m, 36h, 30d or 1d12h
                    offsetRetention:
                      description: Compared with offsets.retention.minutes, and raised where that takes no restart.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                            [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                            duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                            .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                          message: >-
                            write a duration from 1s to 3650d, in whole numbers with units from the largest
                            down, such as 90m, 36h, 30d or 1d12h
                priority:
                  description: >-
                    Among policies for one Kafka cluster, the highest wins a topic's time limit and the storage.
                    Then the oldest does.
                  type: integer
                  format: int32
                  minimum: -1000000
                  maximum: 1000000
                  default: 0
                interval:
                  description: The time between passes.
                  type: string
                  maxLength: 32
                  default: 30s
                  x-kubernetes-validations:
                    - rule: >-
                        self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                        [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                        duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                        .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                      message: >-
                        write a duration from 1s to 3650d, in whole numbers with units from the largest down,
                        such as 90m, 36h, 30d or 1d12h
                watchInterval:
                  description: >-
                    The time between looks at the partitions' sizes, which start a pass early for a burst.
                    There are none if it is as long as interval.
                  type: string
                  maxLength: 32
                  default: 2s
                  x-kubernetes-validations:
                    - rule: >-
                        self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$') &&
                        [int('0' + self.find('^[0-9]+d').replace('d', '')) * 86400 +
                        duration('0h' + self.substring(self.indexOf('d') + 1)).getSeconds()]
                        .all(seconds, seconds >= 1 && seconds <= 3650 * 86400)
                      message: >-
                        write a duration from 1s to 3650d, in whole numbers with units from the largest down,
                        such as 90m, 36h, 30d or 1d12h
                dryRun:
                  description: Plan and report, but change nothing in Kafka.
                  type: boolean
                  default: false
                suspend:
                  description: Do nothing at all.
                  type: boolean
                  default: false
            status:
              description: What the controller found and did.
              type: object
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  description: The generation of the spec that this status is about.
                  type: integer
                  format: int64
                  default: -1
                lastHandledReconcileAt:
                  description: >-
                    The last kafkaretention.io/reconcile-requested-at annotation that a pass has served.
                  type: string
                clusterId:
                  description: The Kafka cluster's id.
                  type: string
                originals:
                  description: >-
                    Kept while the state ConfigMaps hold settings for `release` to put back, and Lost
                    if some were deleted. Absent if there is nothing to put back.
                  type: string
                conditions:
                  description: The state of the policy and of its promises.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        description: Ready, Reconciling, Stalled, DiskSafe, RecordsSafe or OffsetsSafe.
                        type: string
                      status:
                        description: Unknown means that it could not be checked.
                        type: string
                        enum: ['True', 'False', Unknown]
                      reason:
                        description: The cause, as one word.
                        type: string
                      message:
                        description: The cause and the fix.
                        type: string
                      observedGeneration:
                        description: The generation that it is about.
                        type: integer
                        format: int64
                      lastTransitionTime:
                        description: When its status last changed.
                        type: string
                        format: date-time
                counts:
                  description: Topics, by what became of them.
                  type: object
                  properties:
                    applied:
                      description: The broker shows what the policy asks for.
                      type: integer
                    held:
                      description: A change is held back.
                      type: integer
                    pending:
                      description: A change is planned under dryRun, or was sent and does not show yet.
                      type: integer
                    failed:
                      description: The broker refused a change, or did not answer.
                      type: integer
                    leftAlone:
                      description: The policy does not manage them.
                      type: integer
                volumes:
                  description: A line per log directory.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        description: The volume's name in metrics and plans.
                        type: string
                      broker:
                        description: The broker's id.
                        type: integer
                      logDir:
                        description: The log directory.
                        type: string
                      claim:
                        description: The claim that it is on.
                        type: string
                      capacity:
                        description: Its size.
                        type: string
                      budget:
                        description: What the sized topics may keep on it.
                        type: string
                      replicas:
                        description: The replicas on it that the policy sizes.
                        type: integer
                      message:
                        description: What is unusual about it.
                        type: string
                topics:
                  description: Up to 100 topics, those that need attention first.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: The topic.
                        type: string
                      state:
                        description: Failed, Held, Pending, Applied or LeftAlone.
                        type: string
                      reason:
                        description: The cause, as one word.
                        type: string
                      message:
                        description: The cause and the fix.
                        type: string
                brokerDefaults:
                  description: A line per default that the policy manages.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: The brokers' setting.
                        type: string
                      state:
                        description: Failed, Held, Pending or Applied.
                        type: string
                      reason:
                        description: The cause, as one word.
                        type: string
                      message:
                        description: The cause and the fix.
                        type: string
                warnings:
                  description: Patterns that have no effect, abandoned positions, and what to check about mirrors.
                  type: array
                  items:
                    type: string
                losses:
                  description: The latest unread records that were deleted.
                  type: array
                  items:
                    type: object
                    properties:
                      group:
                        description: The group that had not read them, or minRetention.
                        type: string
                      topic:
                        description: Their topic.
                        type: string
                      partition:
                        description: Their partition.
                        type: integer
                      firstOffset:
                        description: The first offset lost.
                        type: string
                      lastOffset:
                        description: The last offset lost.
                        type: string
                      possible:
                        description: True if the group may have read them just before they went.
                        type: boolean
                      time:
                        description: When the loss was last seen to grow.
                        type: string
                        format: date-time

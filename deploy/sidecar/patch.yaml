# The sidecar: a snippet to copy into a pod template, the Kustomize component's patch, and what the
# chart injects. Put it after any proxy that it needs to reach Kafka.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
spec:
  template:
    spec:
      initContainers:
        - name: kafka-retention
          image: kafka-retention:0.1.0
          restartPolicy: Always
          args: [sidecar]
          env:
            - name: KAFKA_RETENTION_GROUP
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['kafkaretention.io/groups']
            - name: KAFKA_RETENTION_MAX_WAIT
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['kafkaretention.io/max-wait']
            - name: KAFKA_RETENTION_POSITIONS_FROM
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['kafkaretention.io/positions-from']
            - name: KAFKA_RETENTION_CLIENT_CONFIG
              value: /var/run/secrets/kafka-retention/client.properties
            - name: KAFKA_RETENTION_POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: KAFKA_RETENTION_POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
          ports:
            - name: kafka-retention
              containerPort: 9465
          # Holds the consumer back until its positions are in place. A restart would not help.
          startupProbe:
            httpGet: {path: /readyz, port: 9465}
            periodSeconds: 1
            failureThreshold: 1000000
          resources:
            requests: {cpu: 5m, memory: 16Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: kafka-retention-connection
              mountPath: /var/run/secrets/kafka-retention
              readOnly: true
            - name: kafka-retention-token
              mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              readOnly: true
      volumes:
        - name: kafka-retention-connection
          secret:
            secretName: kafka-retention-connection
        # A token for the sidecar alone, so the pod may set automountServiceAccountToken: false.
        - name: kafka-retention-token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items:
                    - path: namespace
                      fieldRef: {fieldPath: metadata.namespace}

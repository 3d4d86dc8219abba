# Written by hack/manifests from charts/kafka-retention. Do not edit.
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: kafka-retention-inject
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        kafkaretention.io/inject: "true"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  # A mesh's webhook runs after this policy, which then gets a second turn.
  reinvocationPolicy: IfNeeded
  variables:
    - name: image
      expression: "\"kafka-retention:0.1.0\""
    - name: inits
      expression: object.spec.?initContainers.orValue([])
    - name: position
      expression: variables.inits.map(c, string(c.name)).indexOf("kafka-retention")
    - name: container
      expression: |-
        dyn({
          "args": dyn([dyn("sidecar")]),
          "env": dyn([dyn({
            "name": dyn("KAFKA_RETENTION_GROUP"),
            "valueFrom": dyn({
              "fieldRef": dyn({
                "fieldPath": dyn("metadata.annotations['kafkaretention.io/groups']")
              })
            })
          }), dyn({
            "name": dyn("KAFKA_RETENTION_MAX_WAIT"),
            "valueFrom": dyn({
              "fieldRef": dyn({
                "fieldPath": dyn("metadata.annotations['kafkaretention.io/max-wait']")
              })
            })
          }), dyn({
            "name": dyn("KAFKA_RETENTION_POSITIONS_FROM"),
            "valueFrom": dyn({
              "fieldRef": dyn({
                "fieldPath": dyn("metadata.annotations['kafkaretention.io/positions-from']")
              })
            })
          }), dyn({
            "name": dyn("KAFKA_RETENTION_CLIENT_CONFIG"),
            "value": dyn("/var/run/secrets/kafka-retention/client.properties")
          }), dyn({
            "name": dyn("KAFKA_RETENTION_POD_NAME"),
            "valueFrom": dyn({
              "fieldRef": dyn({
                "fieldPath": dyn("metadata.name")
              })
            })
          }), dyn({
            "name": dyn("KAFKA_RETENTION_POD_UID"),
            "valueFrom": dyn({
              "fieldRef": dyn({
                "fieldPath": dyn("metadata.uid")
              })
            })
          })]),
          "image": dyn(variables.image),
          "imagePullPolicy": dyn("IfNotPresent"),
          "name": dyn("kafka-retention"),
          "ports": dyn([dyn({
            "containerPort": dyn(9465),
            "name": dyn("kafka-retention")
          })]),
          "resources": dyn({
            "limits": dyn({
              "memory": dyn("512Mi")
            }),
            "requests": dyn({
              "cpu": dyn("5m"),
              "memory": dyn("16Mi")
            })
          }),
          "restartPolicy": dyn("Always"),
          "securityContext": dyn({
            "allowPrivilegeEscalation": dyn(false),
            "capabilities": dyn({
              "drop": dyn([dyn("ALL")])
            }),
            "readOnlyRootFilesystem": dyn(true),
            "runAsNonRoot": dyn(true),
            "runAsUser": dyn(65532),
            "seccompProfile": dyn({
              "type": dyn("RuntimeDefault")
            })
          }),
          "startupProbe": dyn({
            "failureThreshold": dyn(1000000),
            "httpGet": dyn({
              "path": dyn("/readyz"),
              "port": dyn(9465)
            }),
            "periodSeconds": dyn(1)
          }),
          "terminationMessagePolicy": dyn("FallbackToLogsOnError"),
          "volumeMounts": dyn([dyn({
            "mountPath": dyn("/var/run/secrets/kafka-retention"),
            "name": dyn("kafka-retention-connection"),
            "readOnly": dyn(true)
          }), dyn({
            "mountPath": dyn("/var/run/secrets/kubernetes.io/serviceaccount"),
            "name": dyn("kafka-retention-token"),
            "readOnly": dyn(true)
          })])
        })
    - name: volumes
      expression: |-
        dyn([dyn({
          "name": dyn("kafka-retention-connection"),
          "secret": dyn({
            "secretName": dyn(object.metadata.?annotations[?"kafkaretention.io/connection-secret"].orValue("kafka-retention-connection"))
          })
        }), dyn({
          "name": dyn("kafka-retention-token"),
          "projected": dyn({
            "sources": dyn([dyn({
              "serviceAccountToken": dyn({
                "expirationSeconds": dyn(3600),
                "path": dyn("token")
              })
            }), dyn({
              "configMap": dyn({
                "items": dyn([dyn({
                  "key": dyn("ca.crt"),
                  "path": dyn("ca.crt")
                })]),
                "name": dyn("kube-root-ca.crt")
              })
            }), dyn({
              "downwardAPI": dyn({
                "items": dyn([dyn({
                  "fieldRef": dyn({
                    "fieldPath": dyn("metadata.namespace")
                  }),
                  "path": dyn("namespace")
                })])
              })
            })])
          })
        })])
    # The mounts of the first container that has the folder of its own position files.
    - name: folder
      expression: object.metadata.?annotations[?"kafkaretention.io/positions-from"].orValue("").split(":", 2)
    - name: mounts
      expression: |-
        size(variables.folder) < 2 ? [] : object.spec.containers
          .map(c, c.?volumeMounts.orValue([]).filter(m,
            (variables.folder[1] + "/").startsWith(m.mountPath.endsWith("/") ? m.mountPath : m.mountPath + "/")))
          .filter(found, size(found) > 0)
  mutations:
    # Add it, unless it is there.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.position >= 0 ? [] :
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
            (has(object.spec.volumes) ? [] : [JSONPatch{op: "add", path: "/spec/volumes", value: []}]) +
            [JSONPatch{op: "add", path: "/spec/initContainers/-", value: variables.container}] +
            (size(variables.mounts) == 0 ? [] : variables.mounts[0].map(m, JSONPatch{
              op: "add",
              path: "/spec/initContainers/" + string(size(variables.inits)) + "/volumeMounts/-",
              value: {"name": m.name, "mountPath": m.mountPath, "subPath": m.?subPath.orValue("")}})) +
            variables.volumes.map(v, JSONPatch{op: "add", path: "/spec/volumes/-", value: v})
    # Move it behind other native sidecars: a proxy that waited for our gate would never start.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.position >= 0 &&
          variables.inits.map(c, has(c.restartPolicy)).lastIndexOf(true) > variables.position
            ? [JSONPatch{op: "move", from: "/spec/initContainers/" + string(variables.position), path: "/spec/initContainers/-"}]
            : []
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: kafka-retention-inject
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kafka-retention-inject
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kafka-retention-inject
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        kafkaretention.io/inject: "true"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  validations:
    - expression: object.metadata.?annotations[?"kafkaretention.io/groups"].orValue("").trim() != ""
      message: name the consumer's groups in the pod's annotation kafkaretention.io/groups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kafka-retention-inject
  labels:
    app.kubernetes.io/name: kafka-retention
    app.kubernetes.io/instance: "kafka-retention"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: kafka-retention-inject
  validationActions: [Deny]

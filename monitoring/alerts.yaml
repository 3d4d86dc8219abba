# Each alert has a runbook under its name in docs/monitoring.md. Rules drop the labels of the pod, so
# that a change of leader neither repeats an alert nor restarts its wait.
groups:
  - name: kafka-retention
    rules:
      - alert: KafkaRetentionControllerAbsent
        expr: absent(kafka_retention_leader) or max by (job) (kafka_retention_leader) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No kafka-retention controller leads, so no other alert of it can fire.

      - alert: KafkaRetentionPolicyFailing
        # The second half is for a controller that cannot even write the status.
        expr: |-
          max by (namespace, policy) (
            kafka_retention_condition{type="Ready", status!="True", reason!="Suspended"}
            or (time() - kafka_retention_last_success_timestamp_seconds > 300)
              and ignoring (outcome) increase(kafka_retention_passes_total{outcome="retry"}[5m]) > 0
          )
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Policy {{ $labels.namespace }}/{{ $labels.policy }} is not being applied.

      - alert: KafkaRetentionDiskUnsafe
        expr: max by (namespace, policy) (kafka_retention_condition{type="DiskSafe", status="False"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Policy {{ $labels.namespace }}/{{ $labels.policy }} cannot keep a disk under its ceiling.

      - alert: KafkaRetentionVolumeFilling
        expr: min by (namespace, policy, volume) (kafka_retention_volume_time_to_full_seconds) < 3 * 86400
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Volume {{ $labels.volume }} reaches its ceiling in {{ $value | humanizeDuration }}.

      - alert: KafkaRetentionRecordsAtRisk
        expr: max by (namespace, policy) (kafka_retention_condition{type="RecordsSafe", status="False"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Under policy {{ $labels.namespace }}/{{ $labels.policy }}, a limit is closing in on unread records.

      - alert: KafkaRetentionRecordsLost
        # A new process can count a loss before its first scrape, which increase() would miss.
        expr: |-
          max by (namespace, policy, group) (
            increase(kafka_retention_records_lost_total[1h]) > 0
            or kafka_retention_records_lost_total > 0 unless kafka_retention_records_lost_total offset 1h
            or increase(kafka_retention_sidecar_records_lost_total[1h]) > 0
            or kafka_retention_sidecar_records_lost_total > 0 unless kafka_retention_sidecar_records_lost_total offset 1h
          )
        labels: {severity: critical}
        annotations:
          summary: Records were deleted before a group in or under {{ $labels.namespace }} read them.

      - alert: KafkaRetentionOffsetsUnsafe
        expr: max by (namespace, policy) (kafka_retention_condition{type="OffsetsSafe", status="False"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Under policy {{ $labels.namespace }}/{{ $labels.policy }}, offsets can expire before their records.

      - alert: KafkaRetentionOffsetsExpiring
        # Offsets that outlive their records expire in the end, and that is no loss.
        expr: |-
          min by (namespace, policy, group) (kafka_retention_group_time_to_offset_expiry_seconds) < 86400
          and on (namespace, policy) kafka_retention_condition{type="OffsetsSafe", status!="True"}
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The offsets of group {{ $labels.group }} can expire in {{ $value | humanizeDuration }}.

      - alert: KafkaRetentionSafetyUnknown
        expr: |-
          max by (namespace, policy, type) (
            kafka_retention_condition{type=~".*Safe", status="Unknown", reason!~"NotManaged|Superseded"}
          ) and on (namespace, policy) kafka_retention_condition{type="Ready", status="True"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Policy {{ $labels.namespace }}/{{ $labels.policy }} cannot check {{ $labels.type }}.

      - alert: KafkaRetentionDrift
        expr: sum by (namespace, policy) (increase(kafka_retention_drift_corrections_total[1h])) > 2
        labels: {severity: warning}
        annotations:
          summary: Something keeps changing topics of policy {{ $labels.namespace }}/{{ $labels.policy }}.

      - alert: KafkaRetentionSidecarFailing
        expr: min by (namespace, group) (kafka_retention_sidecar_healthy) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A sidecar cannot save or restore the positions of group {{ $labels.group }}.

      - alert: KafkaRetentionGateShut
        expr: min by (namespace, pod) (kafka_retention_sidecar_gate_open) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The sidecar holds back the consumer in pod {{ $labels.namespace }}/{{ $labels.pod }}.

      - alert: KafkaRetentionGateTimedOut
        expr: |-
          max by (namespace, pod) (
            kafka_retention_sidecar_gate_timed_out == 1 unless kafka_retention_sidecar_gate_timed_out offset 1h == 1
          )
        labels: {severity: warning}
        annotations:
          summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} started with its positions unchecked.

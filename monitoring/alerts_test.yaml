# For `promtool test rules`.
rule_files: [alerts.yaml]
tests:
  - name: the controller's pods are gone
    interval: 1m
    input_series:
      - series: kafka_retention_leader{job="a"}
        values: 1x5 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: KafkaRetentionControllerAbsent}
      - eval_time: 12m
        alertname: KafkaRetentionControllerAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No kafka-retention controller leads, so no other alert of it can fire.

  - name: one install has only standbys, and another changes its leader
    interval: 1m
    input_series:
      - series: kafka_retention_leader{job="a",pod="1"}
        values: 0x20
      - series: kafka_retention_leader{job="b",pod="1"}
        values: 1x3 0x17
      - series: kafka_retention_leader{job="b",pod="2"}
        values: 0x4 1x16
    alert_rule_test:
      - eval_time: 12m
        alertname: KafkaRetentionControllerAbsent
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: No kafka-retention controller leads, so no other alert of it can fire.

  - name: a policy fails for changing reasons, and a suspended one is no failure
    interval: 1m
    input_series:
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="Ready",status="False",reason="Unreachable"}
        values: 1x5 stale
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="Ready",status="False",reason="AccessDenied"}
        values: _x6 1x10
      - series: kafka_retention_condition{namespace="kafka",policy="other",type="Ready",status="False",reason="Suspended"}
        values: 1x20
      - series: kafka_retention_last_success_timestamp_seconds{namespace="kafka",policy="other"}
        values: 1x20
      - series: kafka_retention_passes_total{namespace="kafka",policy="other",outcome="retry"}
        values: 3x20
    alert_rule_test:
      - {eval_time: 9m, alertname: KafkaRetentionPolicyFailing}
      - eval_time: 11m
        alertname: KafkaRetentionPolicyFailing
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main}
            exp_annotations:
              summary: Policy kafka/main is not being applied.

  - name: passes fail while the status still says Ready
    interval: 1m
    input_series:
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="Ready",status="True",reason="Reconciled"}
        values: 1x20
      - series: kafka_retention_last_success_timestamp_seconds{namespace="kafka",policy="main"}
        values: 1x20
      - series: kafka_retention_passes_total{namespace="kafka",policy="main",outcome="retry"}
        values: 0+1x20
    alert_rule_test:
      - {eval_time: 14m, alertname: KafkaRetentionPolicyFailing}
      - eval_time: 17m
        alertname: KafkaRetentionPolicyFailing
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main}
            exp_annotations:
              summary: Policy kafka/main is not being applied.

  - name: each safety condition is False, across a change of leader
    interval: 1m
    input_series:
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="DiskSafe",status="False",reason="Filling",pod="1"}
        values: 1 stale
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="DiskSafe",status="False",reason="Filling",pod="2"}
        values: _ 1x20
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="RecordsSafe",status="False",reason="AtRisk"}
        values: 1x20
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="OffsetsSafe",status="False",reason="Expiring"}
        values: 1x20
      - series: kafka_retention_condition{namespace="kafka",policy="other",type="DiskSafe",status="True",reason="Fits"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 1m, alertname: KafkaRetentionDiskUnsafe}
      - eval_time: 2m
        alertname: KafkaRetentionDiskUnsafe
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main}
            exp_annotations:
              summary: Policy kafka/main cannot keep a disk under its ceiling.
      - eval_time: 1m
        alertname: KafkaRetentionRecordsAtRisk
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main}
            exp_annotations:
              summary: Under policy kafka/main, a limit is closing in on unread records.
      - {eval_time: 14m, alertname: KafkaRetentionOffsetsUnsafe}
      - eval_time: 15m
        alertname: KafkaRetentionOffsetsUnsafe
        exp_alerts:
          - exp_labels: {severity: warning, namespace: kafka, policy: main}
            exp_annotations:
              summary: Under policy kafka/main, offsets can expire before their records.

  - name: one volume fills within days, and another within weeks
    interval: 1m
    input_series:
      - series: kafka_retention_volume_time_to_full_seconds{namespace="kafka",policy="main",volume="v0"}
        values: 172800x40
      - series: kafka_retention_volume_time_to_full_seconds{namespace="kafka",policy="main",volume="v1"}
        values: 2000000x40
    alert_rule_test:
      - eval_time: 31m
        alertname: KafkaRetentionVolumeFilling
        exp_alerts:
          - exp_labels: {severity: warning, namespace: kafka, policy: main, volume: v0}
            exp_annotations:
              summary: Volume v0 reaches its ceiling in 2d 0h 0m 0s.

  - name: a loss pages for an hour
    interval: 1m
    input_series:
      - series: kafka_retention_records_lost_total{namespace="kafka",policy="main"}
        values: 0x70 5x100
    alert_rule_test:
      - {eval_time: 70m, alertname: KafkaRetentionRecordsLost}
      - eval_time: 72m
        alertname: KafkaRetentionRecordsLost
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main}
            exp_annotations:
              summary: Records were deleted before a group in or under kafka read them.
      - {eval_time: 140m, alertname: KafkaRetentionRecordsLost}

  - name: a sidecar counts a loss before its first scrape
    interval: 1m
    input_series:
      - series: kafka_retention_sidecar_records_lost_total{namespace="shop",group="billing"}
        values: _x5 7x100
    alert_rule_test:
      - eval_time: 6m
        alertname: KafkaRetentionRecordsLost
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, group: billing}
            exp_annotations:
              summary: Records were deleted before a group in or under shop read them.
      - {eval_time: 70m, alertname: KafkaRetentionRecordsLost}

  - name: expiry pages only where nothing protects the offsets
    interval: 1m
    input_series:
      - series: kafka_retention_group_time_to_offset_expiry_seconds{namespace="kafka",policy="main",group="billing",topic="orders"}
        values: 7200x20
      - series: kafka_retention_group_time_to_offset_expiry_seconds{namespace="kafka",policy="other",group="dead",topic="orders"}
        values: 7200x20
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="OffsetsSafe",status="False",reason="Expiring"}
        values: 1x20
      - series: kafka_retention_condition{namespace="kafka",policy="other",type="OffsetsSafe",status="True",reason="Extended"}
        values: 1x20
    alert_rule_test:
      - eval_time: 16m
        alertname: KafkaRetentionOffsetsExpiring
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kafka, policy: main, group: billing}
            exp_annotations:
              summary: The offsets of group billing can expire in 2h 0m 0s.

  - name: what cannot be checked warns, and what is not managed does not
    interval: 1m
    input_series:
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="Ready",status="True",reason="Reconciled"}
        values: 1x40
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="RecordsSafe",status="Unknown",reason="GroupsUnknown"}
        values: 1x40
      - series: kafka_retention_condition{namespace="kafka",policy="main",type="DiskSafe",status="Unknown",reason="NotManaged"}
        values: 1x40
    alert_rule_test:
      - eval_time: 31m
        alertname: KafkaRetentionSafetyUnknown
        exp_alerts:
          - exp_labels: {severity: warning, namespace: kafka, policy: main, type: RecordsSafe}
            exp_annotations:
              summary: Policy kafka/main cannot check RecordsSafe.

  - name: one correction is no fight, and three are
    interval: 1m
    input_series:
      - series: kafka_retention_drift_corrections_total{namespace="kafka",policy="main"}
        values: 0x10 1x10 2 3x10
    alert_rule_test:
      - {eval_time: 20m, alertname: KafkaRetentionDrift}
      - eval_time: 25m
        alertname: KafkaRetentionDrift
        exp_alerts:
          - exp_labels: {severity: warning, namespace: kafka, policy: main}
            exp_annotations:
              summary: Something keeps changing topics of policy kafka/main.

  - name: a sidecar cannot read its ledger, and gives up waiting
    interval: 1m
    input_series:
      - series: kafka_retention_sidecar_healthy{namespace="shop",pod="billing-0",group="billing"}
        values: 0x90
      - series: kafka_retention_sidecar_gate_open{namespace="shop",pod="billing-0"}
        values: 0x9 1x80
      - series: kafka_retention_sidecar_gate_timed_out{namespace="shop",pod="billing-0"}
        values: 0x9 1x80
    alert_rule_test:
      - {eval_time: 4m, alertname: KafkaRetentionGateShut}
      - eval_time: 6m
        alertname: KafkaRetentionGateShut
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, pod: billing-0}
            exp_annotations:
              summary: The sidecar holds back the consumer in pod shop/billing-0.
      - {eval_time: 6m, alertname: KafkaRetentionGateTimedOut}
      - {eval_time: 11m, alertname: KafkaRetentionGateShut}
      - eval_time: 11m
        alertname: KafkaRetentionGateTimedOut
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, pod: billing-0}
            exp_annotations:
              summary: Pod shop/billing-0 started with its positions unchecked.
      - eval_time: 11m
        alertname: KafkaRetentionSidecarFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, group: billing}
            exp_annotations:
              summary: A sidecar cannot save or restore the positions of group billing.
      - {eval_time: 80m, alertname: KafkaRetentionGateTimedOut}

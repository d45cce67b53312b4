# Counters belong to one process, and are summed. Gauges read from Redis or Kafka are the same on
# every replica, and take `max by`. Every rule keeps `namespace`, so that two installations in one
# Prometheus are judged apart; outside Kubernetes the label is simply absent.
groups:
  - name: aftercall.pipeline
    rules:
      - alert: AftercallDown
        expr: |
          (
            group by (namespace) (last_over_time(aftercall_store_up[1d]))
            unless group by (namespace) (aftercall_store_up)
          )
          or absent_over_time(aftercall_store_up[1d])
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No aftercall process answers Prometheus.
          runbook_url: docs/runbook.md#stalled-pipeline

      # Lag is the broker's figure, so this also finds a stage that has no worker at all.
      - alert: AftercallStalled
        expr: |
          max by (namespace, stage) (aftercall_consumer_lag_messages) > 0
          unless sum by (namespace, stage) (rate(aftercall_stage_seconds_count[5m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Messages wait for {{ $labels.stage }}, which has finished none in five minutes."
          runbook_url: docs/runbook.md#stalled-pipeline

      - alert: AftercallBehind
        expr: max by (namespace, stage) (aftercall_consumer_age_seconds) > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.stage }} is more than ten minutes behind."
          runbook_url: docs/runbook.md#stalled-pipeline

      # `increase` misses what a new process counted before its first scrape; `unless` finds it.
      - alert: AftercallDeadLetters
        expr: |
          sum by (namespace, stage) (
            (aftercall_dead_letters_total unless last_over_time(aftercall_dead_letters_total[1h] offset 30m))
            or increase(aftercall_dead_letters_total[30m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.stage }} has set messages aside. Their calls have no disposition yet."
          runbook_url: docs/runbook.md#dead-letters

      - alert: AftercallRedisAway
        expr: min by (namespace) (aftercall_store_up) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Redis does not answer, so no disposition goes out.
          runbook_url: docs/runbook.md#redis-is-away

      - alert: AftercallWebhooksNotStored
        expr: sum by (namespace, provider) (increase(aftercall_webhooks_total{result="unavailable"}[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "Calls from {{ $labels.provider }} got a 503, and may never be sent again."
          runbook_url: docs/runbook.md#webhooks-refused

      # A share and a floor, since an open endpoint always draws a few strangers.
      - alert: AftercallWebhooksRefused
        expr: |
          (sum by (namespace, provider) (increase(aftercall_webhooks_total{result=~"unauthorised|malformed"}[15m])) >= 5)
          / sum by (namespace, provider) (increase(aftercall_webhooks_total[15m]))
          > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Webhooks from {{ $labels.provider }} are refused for their signature or their body."
          runbook_url: docs/runbook.md#webhooks-refused

  - name: aftercall.endpoints
    rules:
      - alert: AftercallEndpointNotServed
        expr: max by (namespace, endpoint) (aftercall_endpoint_served) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "No process delivers webhooks to {{ $labels.endpoint }}."
          runbook_url: docs/runbook.md#endpoint-not-served

      - alert: AftercallEndpointBehind
        expr: max by (namespace, endpoint) (aftercall_endpoint_behind_seconds) > 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An event has waited over 15 minutes for {{ $labels.endpoint }} to accept it."
          runbook_url: docs/runbook.md#endpoint-behind

      - alert: AftercallEndpointMissedEvents
        expr: |
          max by (namespace, endpoint) (aftercall_endpoint_events{state="failed"}) > 0
          or max by (namespace, endpoint) (aftercall_endpoint_missed) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.endpoint }} has missed events, perhaps opt-outs, until they are resent."
          runbook_url: docs/runbook.md#endpoint-missed-events

  - name: aftercall.model
    rules:
      - alert: AftercallLocalModelMissing
        expr: max by (namespace) (aftercall_local_model_missing) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A worker cannot fetch the local model, so the phrase list reads calls alone.
          runbook_url: docs/runbook.md#local-model-missing

      - alert: AftercallModelFailing
        expr: |
          (sum by (namespace) (increase(aftercall_model_requests_total{result!~"ok|cap_reached"}[10m])) >= 5)
          / sum by (namespace) (increase(aftercall_model_requests_total{result!="cap_reached"}[10m]))
          > 0.2
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Over a fifth of model requests fail, and their calls go on without the model.
          runbook_url: docs/runbook.md#model-failing

      - alert: AftercallSpendingCapReached
        expr: |
          max by (namespace) (aftercall_model_spent_today_usd)
          >= (max by (namespace) (aftercall_model_daily_cap_usd) > 0)
        labels:
          severity: warning
        annotations:
          summary: The day's cap is spent. Calls go on without the model until midnight UTC.
          runbook_url: docs/runbook.md#spending-cap-reached

  - name: aftercall.calls
    rules:
      - alert: AftercallCallAfterOptOut
        expr: |
          sum by (namespace) (
            (
              aftercall_calls_after_opt_out_total{mode="real"}
              unless last_over_time(aftercall_calls_after_opt_out_total{mode="real"}[1h] offset 30m)
            )
            or increase(aftercall_calls_after_opt_out_total{mode="real"}[30m])
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: The dialer rang a number that had opted out.
          runbook_url: docs/runbook.md#call-after-an-opt-out

      - alert: AftercallPossibleOptOutsWaiting
        expr: max by (namespace) (aftercall_oldest_possible_opt_out_seconds) > 4 * 3600
        labels:
          severity: warning
        annotations:
          summary: A possible opt-out from over four hours ago still waits for a reviewer.
          runbook_url: docs/runbook.md#possible-opt-outs-waiting

      - alert: AftercallOptOutWithoutNumber
        expr: max by (namespace) (aftercall_review_backlog_calls{queue="opt_out_without_number"}) > 0
        labels:
          severity: critical
        annotations:
          summary: Someone opted out on a call with no readable number, so no list holds them.
          runbook_url: docs/runbook.md#opt-out-without-a-number

      # The checks are sometimes wrong, so a stray fault in a busy hour is no alert.
      - alert: AftercallAgentConduct
        expr: |
          (sum by (namespace, fault) (increase(aftercall_conduct_faults_total{mode="real"}[1h])) >= 3)
          > on (namespace) group_left ()
          0.01 * sum by (namespace) (increase(aftercall_d2_decisions_total{mode="real"}[1h]))
        labels:
          severity: warning
        annotations:
          summary: "Your agent shows the fault {{ $labels.fault }} on over 1% of answered calls."
          runbook_url: docs/runbook.md#agent-conduct

      # Each party's share of the last hour's answered calls, less its share of the last seven days.
      # Under 100 calls an hour, chance alone would move it too far, so there is no value.
      - record: party:aftercall_d2_share_rise:1h
        expr: |
          sum by (namespace, party) (increase(aftercall_d2_decisions_total{mode="real"}[1h]))
          / on (namespace) group_left ()
          (sum by (namespace) (increase(aftercall_d2_decisions_total{mode="real"}[1h])) >= 100)
          -
          max by (namespace, party) (aftercall_d2_calls{mode="real"})
          / on (namespace) group_left ()
          sum by (namespace) (max by (namespace, party) (aftercall_d2_calls{mode="real"}))

      - alert: AftercallWrongNumbersJump
        expr: sum by (namespace) (party:aftercall_d2_share_rise:1h{party=~"WRONG_PERSON|REASSIGNED"}) > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Wrong numbers are over 10 points above their seven-day share of answered calls.
          runbook_url: docs/runbook.md#jump-in-wrong-numbers

      - alert: AftercallUnrecordedJump
        expr: sum by (namespace) (party:aftercall_d2_share_rise:1h{party="UNRECORDED"}) > 0.2
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: UNRECORDED is over 20 points above its seven-day share of answered calls.
          runbook_url: docs/runbook.md#jump-in-unrecorded

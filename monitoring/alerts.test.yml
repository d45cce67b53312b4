# promtool test rules monitoring/alerts.test.yml
#
# Each case asks which alerts fire, all of them, so that it also shows that no other does.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: an installation that vanishes is down, though another is up
    interval: 1m
    input_series:
      - &up { series: 'aftercall_store_up{pod="a"}', values: 1x300 }
      - { series: 'aftercall_store_up{namespace="live"}', values: 1x5 stale }
    promql_expr_test:
      - { expr: &firing 'count without (alertstate, severity) (ALERTS{alertstate="firing"})', eval_time: 7m }
      - expr: *firing
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="AftercallDown", namespace="live"}', value: 1 }]

  - name: an installation that was never scraped is down
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: [{ labels: '{alertname="AftercallDown"}', value: 1 }]

  - name: a stage with work and no progress is stalled, and a busy or an idle one is not
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_consumer_lag_messages{stage="extraction"}', values: 900x20 }
      - { series: 'aftercall_stage_seconds_count{stage="extraction"}', values: 0+50x20 }
      - { series: 'aftercall_consumer_lag_messages{stage="redaction"}', values: 0x20 }
      - { series: 'aftercall_stage_seconds_count{stage="redaction"}', values: 7x20 }
      - { series: 'aftercall_consumer_lag_messages{stage="aggregation"}', values: 1x20 }
      - { series: 'aftercall_stage_seconds_count{stage="aggregation"}', values: 7x20 }
      # No worker, and so no count.
      - { series: 'aftercall_consumer_lag_messages{stage="resolution"}', values: 40x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m }
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="AftercallStalled", stage="aggregation"}', value: 1 }
          - { labels: '{alertname="AftercallStalled", stage="resolution"}', value: 1 }

  - name: one worker that lags makes its stage behind
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_consumer_age_seconds{stage="extraction", pod="a"}', values: 400x30 }
      - { series: 'aftercall_consumer_age_seconds{stage="extraction", pod="b"}', values: 0+60x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 12m }
      - expr: *firing
        eval_time: 17m
        exp_samples: [{ labels: '{alertname="AftercallBehind", stage="extraction"}', value: 1 }]

  - name: one dead letter fires, even before its process's first scrape, and then clears
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_dead_letters_total{stage="redaction", pod="a"}', values: 0x60 1x60 }
      - { series: 'aftercall_dead_letters_total{stage="resolution", pod="b"}', values: _x61 1x60 }
    promql_expr_test:
      - { expr: *firing, eval_time: 59m }
      - expr: *firing
        eval_time: 63m
        exp_samples:
          - { labels: '{alertname="AftercallDeadLetters", stage="redaction"}', value: 1 }
          - { labels: '{alertname="AftercallDeadLetters", stage="resolution"}', value: 1 }
      - { expr: *firing, eval_time: 100m }

  - name: Redis is away once a replica has missed it for two minutes
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_store_up{pod="b"}', values: 1 0 1 1 1 0x5 }
    promql_expr_test:
      - { expr: *firing, eval_time: 6m }
      - expr: *firing
        eval_time: 8m
        exp_samples: [{ labels: '{alertname="AftercallRedisAway"}', value: 1 }]

  - name: one 503 fires, and so does a wrong secret, but not a few strangers
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_webhooks_total{provider="retell", result="accepted"}', values: 0+100x30 }
      - { series: 'aftercall_webhooks_total{provider="retell", result="unauthorised"}', values: 0+1x30 }
      - { series: 'aftercall_webhooks_total{provider="retell", result="unavailable"}', values: 0x15 1x15 }
      - { series: 'aftercall_webhooks_total{provider="bland", result="unauthorised"}', values: 0x10 2x20 }
      - { series: 'aftercall_webhooks_total{provider="vapi", result="unauthorised"}', values: 0x10 0+20x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 14m }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="AftercallWebhooksNotStored", provider="retell"}', value: 1 }
          - { labels: '{alertname="AftercallWebhooksRefused", provider="vapi"}', value: 1 }

  - name: the model is failing when its breaker holds calls back, not for the odd timeout
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_model_requests_total{result="ok"}', values: 0+50x20 1000x20 }
      - { series: 'aftercall_model_requests_total{result="timeout"}', values: 0+2x40 }
      - { series: 'aftercall_model_requests_total{result="breaker_open"}', values: 0x20 50+50x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
      - expr: *firing
        eval_time: 32m
        exp_samples: [{ labels: '{alertname="AftercallModelFailing"}', value: 1 }]

  - name: the cap is reached by one replica's figure, not by their sum, and is no model failure
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_model_spent_today_usd{pod="a"}', values: 60x10 100.02x20 }
      - { series: 'aftercall_model_spent_today_usd{pod="b"}', values: 60x10 100.02x20 }
      - { series: 'aftercall_model_daily_cap_usd{pod="a"}', values: 100x30 }
      - { series: 'aftercall_model_daily_cap_usd{pod="b"}', values: 100x30 }
      - { series: 'aftercall_model_requests_total{result="cap_reached"}', values: 0x10 0+50x20 }
      # A cap of nothing is a way to turn the model off.
      - { series: 'aftercall_model_spent_today_usd{namespace="test"}', values: 0x30 }
      - { series: 'aftercall_model_daily_cap_usd{namespace="test"}', values: 0x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 9m }
      - expr: *firing
        eval_time: 25m
        exp_samples: [{ labels: '{alertname="AftercallSpendingCapReached"}', value: 1 }]

  - name: one real call after an opt-out fires, and no rehearsal does
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_calls_after_opt_out_total{mode="rehearsal"}', values: 0+1x80 }
      - { series: 'aftercall_calls_after_opt_out_total{mode="real"}', values: 0x60 1x20 }
      - { series: 'aftercall_calls_after_opt_out_total{mode="real", namespace="new"}', values: _x61 1x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 59m }
      - expr: *firing
        eval_time: 62m
        exp_samples:
          - { labels: '{alertname="AftercallCallAfterOptOut"}', value: 1 }
          - { labels: '{alertname="AftercallCallAfterOptOut", namespace="new"}', value: 1 }

  - name: possible opt-outs fire after four hours
    interval: 1m
    input_series:
      - *up
      - { series: aftercall_oldest_possible_opt_out_seconds, values: 0x30 60+60x270 }
    promql_expr_test:
      - { expr: *firing, eval_time: 260m }
      - expr: *firing
        eval_time: 275m
        exp_samples: [{ labels: '{alertname="AftercallPossibleOptOutsWaiting"}', value: 1 }]

  - name: an opt-out with no number fires until a reviewer has dealt with it
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_review_backlog_calls{queue="opt_out_without_number"}', values: 0x9 1x9 0x9 }
      - { series: 'aftercall_review_backlog_calls{queue="other_doubt"}', values: 5x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 8m }
      - expr: *firing
        eval_time: 11m
        exp_samples: [{ labels: '{alertname="AftercallOptOutWithoutNumber"}', value: 1 }]
      - { expr: *firing, eval_time: 22m }

  - name: a fault of conduct fires once it is common, but not a stray one or a rehearsal's
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_d2_decisions_total{mode="real", party="DECISION_MAKER"}', values: 0+20x240 }
      - { series: 'aftercall_conduct_faults_total{mode="real", fault="denied_being_ai"}', values: 0x90 1+1x30 31x120 }
      - { series: 'aftercall_conduct_faults_total{mode="real", fault="repeated_itself"}', values: 0x70 5x170 }
      - { series: 'aftercall_conduct_faults_total{mode="rehearsal", fault="no_ai_disclosure"}', values: 0+20x240 }
    promql_expr_test:
      - { expr: *firing, eval_time: 85m }
      - expr: *firing
        eval_time: 120m
        exp_samples: [{ labels: '{alertname="AftercallAgentConduct", fault="denied_being_ai"}', value: 1 }]
      - { expr: *firing, eval_time: 200m }

  - name: wrong numbers jump from a tenth of answered calls to a quarter, both kinds together
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_d2_calls{mode="real", party="WRONG_PERSON", pod="a"}', values: 500x180 }
      - { series: 'aftercall_d2_calls{mode="real", party="WRONG_PERSON", pod="b"}', values: 500x180 }
      - { series: 'aftercall_d2_calls{mode="real", party="REASSIGNED", pod="a"}', values: 500x180 }
      - { series: 'aftercall_d2_calls{mode="real", party="DECISION_MAKER", pod="a"}', values: 9000x180 }
      - { series: 'aftercall_d2_decisions_total{mode="real", party="WRONG_PERSON"}', values: 0+1x90 93+3x90 }
      - { series: 'aftercall_d2_decisions_total{mode="real", party="REASSIGNED"}', values: 0+1x90 93+3x90 }
      - { series: 'aftercall_d2_decisions_total{mode="real", party="DECISION_MAKER"}', values: 0+18x180 }
      - { series: 'aftercall_d2_decisions_total{mode="rehearsal", party="WRONG_PERSON"}', values: 0+50x180 }
    promql_expr_test:
      - { expr: *firing, eval_time: 90m }
      - expr: *firing
        eval_time: 170m
        exp_samples: [{ labels: '{alertname="AftercallWrongNumbersJump"}', value: 1 }]

  - name: UNRECORDED jumps, but not on the strength of a few calls
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_d2_calls{mode="real", party="UNRECORDED"}', values: 3000x180 }
      - { series: 'aftercall_d2_calls{mode="real", party="DECISION_MAKER"}', values: 7000x180 }
      - { series: 'aftercall_d2_decisions_total{mode="real", party="UNRECORDED"}', values: 0+1x90 96+6x90 }
      - { series: 'aftercall_d2_decisions_total{mode="real", party="DECISION_MAKER"}', values: 0x90 4+4x90 }
    promql_expr_test:
      - { expr: *firing, eval_time: 90m }
      - expr: *firing
        eval_time: 170m
        exp_samples: [{ labels: '{alertname="AftercallUnrecordedJump"}', value: 1 }]

  - name: the local model is missing for longer than a slow download takes
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_local_model_missing{pod="a"}', values: 1x5 0x10 1x15 }
    promql_expr_test:
      - { expr: *firing, eval_time: 12m }
      - expr: *firing
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="AftercallLocalModelMissing"}', value: 1 }]

  - name: an endpoint that nobody serves alerts, and one that only changes hands does not
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_endpoint_served{endpoint="crm", pod="a"}', values: 0x10 }
      - { series: 'aftercall_endpoint_served{endpoint="dialer", pod="a"}', values: 1 1 1 1 0 0 1x4 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m }
      - expr: *firing
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="AftercallEndpointNotServed", endpoint="crm"}', value: 1 }]

  - name: an endpoint whose oldest event keeps ageing is behind, and a flaky one is not
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_endpoint_behind_seconds{endpoint="crm"}', values: 0+60x30 }
      - { series: 'aftercall_endpoint_behind_seconds{endpoint="dialer"}', values: 120x30 }
      - { series: 'aftercall_endpoint_events{endpoint="dialer", state="waiting"}', values: 40x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 18m }
      - expr: *firing
        eval_time: 22m
        exp_samples: [{ labels: '{alertname="AftercallEndpointBehind", endpoint="crm"}', value: 1 }]

  - name: failed events and a gap each alert until they are resent
    interval: 1m
    input_series:
      - *up
      - { series: 'aftercall_endpoint_events{endpoint="crm", state="failed"}', values: 0 0 2 2 0 0 }
      - { series: 'aftercall_endpoint_missed{endpoint="dialer"}', values: 0 0 1 1 0 0 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="AftercallEndpointMissedEvents", endpoint="crm"}', value: 1 }
          - { labels: '{alertname="AftercallEndpointMissedEvents", endpoint="dialer"}', value: 1 }
      - { expr: *firing, eval_time: 5m }

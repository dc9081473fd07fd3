# promtool test rules config/alerts/rules_test.yaml
#
# There is one sample a minute. "_x5 1" is a process that reports once, in minute 5, and is gone.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a workload stays stuck across short-lived processes, until one does not see it
  interval: 1m
  input_series:
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="a"}', values: 0 stale}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="b"}', values: _x7 420 stale}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="c"}', values: _x14 840 stale}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="other", instance="d"}', values: _x15 900 stale}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="e"}', values: _x20 1200 stale}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="unschedulable", instance="a"}', values: 5 stale}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="unschedulable", instance="b"}', values: _x7 3 stale}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="unschedulable", instance="c"}', values: _x14 2 stale}
  alert_rule_test:
  - {eval_time: 14m, alertname: UnstickWorkloadsStuck}
  - eval_time: 19m
    alertname: UnstickWorkloadsStuck
    exp_alerts:
    - exp_labels: {severity: warning, namespace: batch, cause: unschedulable}
      exp_annotations:
        summary: "2 stuck in batch: unschedulable"
        description: "For the workloads and the fix, run: unstick scan -n batch"
        manual: "docs/causes.md#unschedulable"
  - {eval_time: 20m, alertname: UnstickWorkloadsStuck}
  - {eval_time: 26m, alertname: UnstickNamespaceNotSwept}
  - {eval_time: 26m, alertname: UnstickSilent}

- name: of two replicas that stay up, the one with the older sweep is not believed
  interval: 1m
  input_series:
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="a"}', values: 0x60}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="b"}', values: _x5 300+60x55}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="crash-loop", instance="a"}', values: 4x60}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="crash-loop", instance="b"}', values: _x5 1x4 0x50}
  promql_expr_test:
  - expr: sum(namespace_cause:unstick_stuck_workloads:latest)
    eval_time: 7m
    exp_samples: [{labels: '{}', value: 1}]
  alert_rule_test:
  - {eval_time: 20m, alertname: UnstickWorkloadsStuck}
  - {eval_time: 50m, alertname: UnstickNamespaceNotSwept}

- name: a namespace that is no longer swept alerts for that, and not for its old count
  interval: 1m
  input_series:
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="a"}', values: 0x60}
  - {series: 'unstick_sweep_timestamp_seconds{namespace="other", instance="a"}', values: 0+60x60}
  - {series: 'unstick_stuck_workloads{namespace="batch", cause="crash-loop", instance="a"}', values: 4x60}
  alert_rule_test:
  - {eval_time: 25m, alertname: UnstickNamespaceNotSwept}
  - eval_time: 26m
    alertname: UnstickNamespaceNotSwept
    exp_alerts:
    - exp_labels: {severity: warning, namespace: batch}
      exp_annotations:
        summary: "batch has had no whole sweep for over 20 minutes"
        description: "What is stuck there may go unseen. Check its PingSource, Trigger and RoleBindings."
        manual: "docs/signals.md#alerts"
  - {eval_time: 31m, alertname: UnstickWorkloadsStuck}
  - {eval_time: 60m, alertname: UnstickSilent}

- name: silence
  interval: 1m
  input_series:
  - {series: 'unstick_sweep_timestamp_seconds{namespace="batch", instance="a"}', values: 0 stale}
  alert_rule_test:
  - {eval_time: 33m, alertname: UnstickSilent}
  - eval_time: 37m
    alertname: UnstickSilent
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: "unstick has reported no sweep for half an hour"
        description: "It is down, gets no pings, can read no namespace, or its metrics do not arrive."
        manual: "docs/signals.md#alerts"

- name: actions add up over processes that each report once, and a failure alerts for half an hour
  interval: 1m
  input_series:
  - {series: 'unstick_actions_total{namespace="batch", action="fail-job", cause="crash-loop", status="applied", instance="a"}', values: _x1 2}
  - {series: 'unstick_actions_total{namespace="batch", action="fail-job", cause="crash-loop", status="applied", instance="b"}', values: _x6 2}
  - {series: 'unstick_actions_total{namespace="batch", action="fail-job", cause="crash-loop", status="failed", instance="c"}', values: _x11 1}
  promql_expr_test:
  - expr: sum(namespace_action_cause_status:unstick_actions:increase30m{status="applied"})
    eval_time: 20m
    exp_samples: [{labels: '{}', value: 4}]
  alert_rule_test:
  - {eval_time: 10m, alertname: UnstickRemedyFailed}
  - eval_time: 11m
    alertname: UnstickRemedyFailed
    exp_alerts: &failed
    - exp_labels: {severity: warning, namespace: batch, action: fail-job}
      exp_annotations:
        summary: "fail-job failed in batch"
        description: "For the error, run: kubectl -n batch get events --field-selector reason=RemedyFailed"
        manual: "docs/signals.md#alerts"
  - {eval_time: 40m, alertname: UnstickRemedyFailed, exp_alerts: *failed}
  - {eval_time: 42m, alertname: UnstickRemedyFailed}

- name: in a process that stays up, an old failure is not news, even after a gap, and a new one is
  interval: 1m
  input_series:
  - {series: 'unstick_actions_total{namespace="batch", action="fail-job", cause="crash-loop", status="failed", instance="a"}', values: 1x39 _x15 1x34 2x10}
  alert_rule_test:
  - {eval_time: 35m, alertname: UnstickRemedyFailed}
  - {eval_time: 80m, alertname: UnstickRemedyFailed}
  - {eval_time: 91m, alertname: UnstickRemedyFailed, exp_alerts: *failed}

- name: an incident and a spent budget alert, and observe mode does not
  interval: 1m
  input_series:
  - {series: 'unstick_incidents_total{namespace="batch", instance="a"}', values: _x5 1}
  - {series: 'unstick_holds_total{namespace="batch", cause="crash-loop", guard="mode", instance="a"}', values: _x5 9}
  - {series: 'unstick_holds_total{namespace="batch", cause="crash-loop", guard="budget", instance="b"}', values: _x10 1}
  alert_rule_test:
  - eval_time: 5m
    alertname: UnstickIncident
    exp_alerts:
    - exp_labels: {severity: warning, namespace: batch}
      exp_annotations:
        summary: "Many workloads in batch fail on one thing, and their remedies are held"
        description: "Mend it before the hold ends. To see what it is, run: unstick scan -n batch"
        manual: "docs/signals.md#alerts"
  - {eval_time: 36m, alertname: UnstickIncident}
  - {eval_time: 9m, alertname: UnstickBudgetSpent}
  - eval_time: 10m
    alertname: UnstickBudgetSpent
    exp_alerts:
    - exp_labels: {severity: warning, namespace: batch, guard: budget}
      exp_annotations:
        summary: "The budget of actions holds remedies back in batch"
        description: "Check that the actions are wanted. To stop them, label the namespace unstick/mode=observe."
        manual: "docs/signals.md#alerts"

- name: the third failed sweep alerts
  interval: 1m
  input_series:
  - {series: 'unstick_sweeps_total{outcome="failed", instance="a"}', values: _x1 1}
  - {series: 'unstick_sweeps_total{outcome="failed", instance="b"}', values: _x6 1}
  - {series: 'unstick_sweeps_total{outcome="complete", instance="c"}', values: _x11 7}
  - {series: 'unstick_sweeps_total{outcome="failed", instance="d"}', values: _x16 1}
  alert_rule_test:
  - {eval_time: 15m, alertname: UnstickSweepsFailing}
  - eval_time: 16m
    alertname: UnstickSweepsFailing
    exp_alerts:
    - exp_labels: {severity: warning, outcome: failed}
      exp_annotations:
        summary: "Three or more sweeps in half an hour could not read everything"
        description: "The log lines \"Sweep ended\" list the errors. A missing permission is the usual one."
        manual: "docs/signals.md#alerts"

- name: a broken policy alerts until a process has seen it mended
  interval: 1m
  input_series:
  - {series: 'unstick_policy_valid{instance="a"}', values: 1 1 0}
  - {series: 'unstick_policy_valid{instance="b"}', values: _x7 1 _x4 1}
  alert_rule_test:
  - {eval_time: 1m, alertname: UnstickPolicyBroken}
  - eval_time: 6m
    alertname: UnstickPolicyBroken
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: "unstick's policy is broken, so it acts on nothing"
        description: "For the mistake, run: kubectl get events -A --field-selector reason=PolicyBroken"
        manual: "docs/signals.md#alerts"
  - {eval_time: 13m, alertname: UnstickPolicyBroken}

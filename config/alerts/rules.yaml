# Prometheus rules for unstick, explained in docs/signals.md.
#
# A function that scales to zero lives for less than a minute in every five. Each process has its own
# series, which may hold a single sample and never start at zero. So a plain rate() sees nothing,
# and a plain gauge is absent most of the time. The recording rules make up for both: build
# dashboards on them. They hold for a process that stays up as well.
groups:
- name: unstick
  interval: 1m
  rules:
  - record: namespace:unstick_sweep_timestamp_seconds:max6h
    expr: max by (namespace) (max_over_time(unstick_sweep_timestamp_seconds[6h]))

  # Only the process that swept a namespace last is believed. One that started after a cure
  # never knew the cause, so it cannot report a zero for it.
  - record: namespace_cause:unstick_stuck_workloads:latest
    expr: |
      max by (namespace, cause) (
        last_over_time(unstick_stuck_workloads[30m])
        and ignoring (cause) (
          last_over_time(unstick_sweep_timestamp_seconds[30m])
          >= on (namespace) group_left ()
          (namespace:unstick_sweep_timestamp_seconds:max6h > time() - 30 * 60)
        )
      )

  # A series that began within the window counts in full, and an older one by its increase.
  - record: namespace_action_cause_status:unstick_actions:increase30m
    expr: |
      sum by (namespace, action, cause, status) (
        (max_over_time(unstick_actions_total[30m]) unless last_over_time(unstick_actions_total[1h] offset 30m))
        or increase(unstick_actions_total[30m])
      )
  - record: namespace_guard:unstick_holds:increase30m
    expr: |
      sum by (namespace, guard) (
        (max_over_time(unstick_holds_total[30m]) unless last_over_time(unstick_holds_total[1h] offset 30m))
        or increase(unstick_holds_total[30m])
      )
  - record: namespace:unstick_incidents:increase30m
    expr: |
      sum by (namespace) (
        (max_over_time(unstick_incidents_total[30m]) unless last_over_time(unstick_incidents_total[1h] offset 30m))
        or increase(unstick_incidents_total[30m])
      )
  - record: outcome:unstick_sweeps:increase30m
    expr: |
      sum by (outcome) (
        (max_over_time(unstick_sweeps_total[30m]) unless last_over_time(unstick_sweeps_total[1h] offset 30m))
        or increase(unstick_sweeps_total[30m])
      )

  - alert: UnstickWorkloadsStuck
    expr: namespace_cause:unstick_stuck_workloads:latest > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} stuck in {{ $labels.namespace }}: {{ $labels.cause }}"
      description: "For the workloads and the fix, run: unstick scan -n {{ $labels.namespace }}"
      manual: "docs/causes.md#{{ $labels.cause }}"

  - alert: UnstickIncident
    expr: namespace:unstick_incidents:increase30m > 0
    labels: {severity: warning}
    annotations:
      summary: "Many workloads in {{ $labels.namespace }} fail on one thing, and their remedies are held"
      description: "Mend it before the hold ends. To see what it is, run: unstick scan -n {{ $labels.namespace }}"
      manual: "docs/signals.md#alerts"

  - alert: UnstickRemedyFailed
    expr: sum by (namespace, action) (namespace_action_cause_status:unstick_actions:increase30m{status="failed"}) > 0
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.action }} failed in {{ $labels.namespace }}"
      description: "For the error, run: kubectl -n {{ $labels.namespace }} get events --field-selector reason=RemedyFailed"
      manual: "docs/signals.md#alerts"

  - alert: UnstickBudgetSpent
    expr: namespace_guard:unstick_holds:increase30m{guard="budget"} > 0
    labels: {severity: warning}
    annotations:
      summary: "The budget of actions holds remedies back in {{ $labels.namespace }}"
      description: "Check that the actions are wanted. To stop them, label the namespace unstick/mode=observe."
      manual: "docs/signals.md#alerts"

  # A process that is gone cannot report that the policy was mended, so this ends up to ten minutes late.
  - alert: UnstickPolicyBroken
    expr: min(last_over_time(unstick_policy_valid[10m])) == 0
    labels: {severity: warning}
    annotations:
      summary: "unstick's policy is broken, so it acts on nothing"
      description: "For the mistake, run: kubectl get events -A --field-selector reason=PolicyBroken"
      manual: "docs/signals.md#alerts"

  - alert: UnstickSweepsFailing
    expr: outcome:unstick_sweeps:increase30m{outcome="failed"} >= 3
    labels: {severity: warning}
    annotations:
      summary: "Three or more sweeps in half an hour could not read everything"
      description: "The log lines \"Sweep ended\" list the errors. A missing permission is the usual one."
      manual: "docs/signals.md#alerts"

  - alert: UnstickNamespaceNotSwept
    expr: time() - namespace:unstick_sweep_timestamp_seconds:max6h > 20 * 60
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.namespace }} has had no whole sweep for over 20 minutes"
      description: "What is stuck there may go unseen. Check its PingSource, Trigger and RoleBindings."
      manual: "docs/signals.md#alerts"

  - alert: UnstickSilent
    expr: absent_over_time(unstick_sweep_timestamp_seconds[30m])
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "unstick has reported no sweep for half an hour"
      description: "It is down, gets no pings, can read no namespace, or its metrics do not arrive."
      manual: "docs/signals.md#alerts"

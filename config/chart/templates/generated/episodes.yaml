{{- /* Generated from config/base/episodes.yaml by `go test ./config -run Chart -update`. DO NOT EDIT. */}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: episodes.unstick.dev
  annotations:
    helm.sh/resource-policy: keep
  labels:
    {{- include "unstick.labels" . | nindent 4 }}
spec:
  group: unstick.dev
  scope: Namespaced
  names: {kind: Episode, listKind: EpisodeList, plural: episodes, singular: episode, shortNames: [stuck]}
  versions:
  # There is no status subresource: unstick is the only writer, and one write changes labels and status together.
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Workload, type: string, jsonPath: .spec.workload}
    - {name: Cause, type: string, jsonPath: .spec.cause}
    - {name: Outcome, type: string, jsonPath: .status.outcome}
    - {name: Since, type: date, jsonPath: .spec.since}
    - {name: Remedy, type: string, jsonPath: .status.finding.remedy.action}
    - {name: Status, type: string, jsonPath: .status.finding.remedy.status}
    - {name: Summary, type: string, jsonPath: .status.finding.summary}
    - {name: Ended, type: date, jsonPath: .status.ended, priority: 1}
    - {name: Reason, type: string, jsonPath: .status.reason, priority: 1}
    - {name: Fix, type: string, jsonPath: .status.finding.fix, priority: 1}
    schema:
      openAPIV3Schema:
        description: One workload's trouble with one cause, from its onset to its end, across pods and runs.
        type: object
        required: [spec, status]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: What the episode is about. It never changes.
            type: object
            required: [workload, cause, since]
            properties:
              workload: {type: string, description: "The workload, as in a finding, such as cronjob/nightly."}
              cause: {type: string, description: Why it is stuck.}
              since: {type: string, format: date-time, description: When the trouble began.}
              clusterScoped: {type: boolean, description: "The object has no namespace, so its episode is kept in unstick's own."}
          status:
            type: object
            required: [outcome]
            properties:
              outcome: {type: string, enum: [open, healed, remedied, deleted], description: "How it ended, or open."}
              reason:
                type: string
                description: >-
                  Tells endings of one outcome apart. Of healed: Unchanged, Edited or AnotherCause.
                  Of deleted: Gone, Failed, Suspended or Ignored. Of remedied: none, or Edited, AnotherCause or Suspended.
              ended: {type: string, format: date-time, description: The earliest time at which it is known to have been over.}
              observed: {type: string, format: date-time, description: When a finding or the end was last written here.}
              labels:
                description: The labels that the policy's notify.labels names.
                type: object
                additionalProperties: {type: string}
              incident: {type: string, description: What this workload and many others failed on.}
              finding:
                description: The finding of one of the workload's stuck objects.
                type: object
                properties:
                  since: {type: string, format: date-time, description: When this object's grace began.}
                  due: {type: string, format: date-time, description: When its grace ended.}
                  summary: {type: string, description: What is wrong.}
                  fix: {type: string, description: What to do about it.}
                  commands: {type: array, items: {type: string}, description: Commands that mend the cause or show more of it.}
                  evidence: {type: string, description: Kubernetes' own message.}
                  remedy:
                    description: What unstick does about it.
                    type: object
                    properties:
                      action: {type: string, description: "The action, or none."}
                      status: {type: string, description: "planned, held, applied or failed."}
                      guard: {type: string, description: What holds the action.}
                      reason: {type: string, description: "Why it is held, has failed or is none."}
                      release: {type: string, description: How a person can release the hold.}
              object:
                description: The object of the finding.
                type: object
                properties:
                  apiVersion: {type: string}
                  kind: {type: string}
                  resource: {type: string, description: The plural in the API's paths. Empty for what is no Kubernetes object.}
                  name: {type: string}
                  uid: {type: string}
                  generation: {type: integer, format: int64}
                  digest: {type: string, description: "A hash of its pod template or images, which shows a later edit."}
              owner:
                description: Its highest owner that could be read, or else the object itself.
                type: object
                properties:
                  apiVersion: {type: string}
                  kind: {type: string}
                  resource: {type: string, description: The plural in the API's paths. Empty for what is no Kubernetes object.}
                  name: {type: string}
                  uid: {type: string}
                  generation: {type: integer, format: int64}
                  digest: {type: string, description: "A hash of its pod template or images, which shows a later edit."}
              wouldHave:
                description: The first action that only the mode held back.
                type: object
                properties:
                  action: {type: string}
                  target: {type: string, description: "The object that is written to, such as Job/report."}
                  at: {type: string, format: date-time}
                  since: {type: string, format: date-time, description: When the target's grace began.}
                  error: {type: string, description: Why the action failed.}
                  approvedBy: {type: string, description: The user who ran unstick approve.}
              stuckADayLater: {type: boolean, description: It was seen stuck a day or more after wouldHave.}
              actions:
                description: The first action that was taken or tried, and the latest ones.
                type: array
                maxItems: 10
                items:
                  type: object
                  properties:
                    action: {type: string}
                    target: {type: string, description: "The object that is written to, such as Job/report."}
                    at: {type: string, format: date-time}
                    since: {type: string, format: date-time, description: When the target's grace began.}
                    error: {type: string, description: Why the action failed.}
                    approvedBy: {type: string, description: The user who ran unstick approve.}
              applied: {type: integer, description: How many actions were applied in all.}
              delivered:
                description: What the receivers of notifications have accepted.
                type: object
                properties:
                  alert:
                    description: The labels of the alert that Alertmanager was given.
                    type: object
                    additionalProperties: {type: string}
                  resolved: {type: string, format: date-time, description: When that alert was resolved.}
                  stuck: {type: string, format: date-time, description: When chat was told that it is stuck.}
                  action: {type: string, format: date-time, description: When chat was told of the first action.}
                  end: {type: string, format: date-time, description: When chat was told of the end.}
                  outage: {type: boolean, description: Chat was told of its outage in place of the episode itself.}
                  claimedUntil: {type: string, format: date-time, description: "Until then one replica is sending, and the others do not."}

apiVersion: v2
name: unstick
description: Finds Kubernetes workloads that can never start, explains them, and makes their owner move on
type: application
# A release sets both with `helm package --version V --app-version V`.
version: 0.1.0
appVersion: 0.1.0
keywords: [jobs, knative, remediation]

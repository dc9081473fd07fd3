# Enrols the namespace cron with a sweep alone, and lets unstick read its logs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cron
resources:
- ../../enrol/sweep-only
components:
- ../../components/logs

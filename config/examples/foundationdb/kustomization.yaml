# Enrols the namespace fdb, with the right to delete leftovers. The policy must opt in as well.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fdb
resources:
- ../../enrol/streaming
components:
- ../../components/foundationdb
- ../../components/foundationdb-delete
- ../../components/pod-deletions

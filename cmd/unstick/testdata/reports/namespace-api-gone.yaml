# An aggregated API does not answer, so the Namespace cannot be emptied. Fix: restore or delete its APIService.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
    uid: 30846e87-3aec-5776-a010-b686693520f9
    creationTimestamp: '2026-12-19T06:00:00Z'
    deletionTimestamp: '2026-12-25T10:31:00Z'
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Terminating
    conditions:
    - type: NamespaceDeletionDiscoveryFailure
      status: 'True'
      lastTransitionTime: '2026-12-25T10:32:00Z'
      reason: DiscoveryFailed
      message: 'Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: fleet.example.com/v1alpha1: stale GroupVersion discovery: fleet.example.com/v1alpha1'
    - type: NamespaceDeletionContentFailure
      status: 'False'
      lastTransitionTime: '2026-12-25T10:32:00Z'
      reason: ContentDeleted
      message: All content successfully deleted, may be waiting on finalization

# Makes an overlay's `namespace:` also set the namespace that the ping asks to sweep.
namespace:
- group: sources.knative.dev
  kind: PingSource
  path: spec/ceOverrides/extensions/namespace

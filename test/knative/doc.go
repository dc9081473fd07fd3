// Package knative tests the chart's knative runtime on a cluster that already has Knative Serving and Eventing,
// with a default Broker class, and no unstick. Its tests need the build tag e2e, and skip on any other cluster.
package knative

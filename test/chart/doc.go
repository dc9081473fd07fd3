// Package chart installs the chart's standalone runtime with Helm, on a cluster that has Services
// and no unstick. Its tests need the build tag e2e.
package chart

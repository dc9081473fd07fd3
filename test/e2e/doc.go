// Package e2e runs the built command against a real cluster with a real kubelet.
// Its tests are behind the build tag e2e; CONTRIBUTING.md says how to run them.
package e2e

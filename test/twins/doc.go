// Package twins runs generated workloads twice on a real kubelet, once under enforce and once opted out,
// and compares what became of their work. It knows nothing of unstick's causes.
// Its tests are behind the build tag e2e; CONTRIBUTING.md says how to run them.
package twins

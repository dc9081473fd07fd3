// Package manifests tests what is deployed: config/, func.yaml, and the figures in docs/install.md.
// It is a module of its own to keep Serving and kustomize out of the product's dependencies.
//
// Run it with -count=1, as Go's test cache does not notice changes outside the module:
//
//	go test -C test/manifests -count=1 ./...
//
// The tests behind the tag e2e install unstick into the cluster that KUBECONFIG names and leave
// it there. They run only with UNSTICK_E2E=1, and need kubectl and a cluster of their own.
package manifests

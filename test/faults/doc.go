//go:build e2e

// Package faults runs unstick against a real cluster through a proxy that makes things go wrong.
//
// In every test a healthy Job and one within its grace stand beside the stuck workloads. A test
// checks that its fault fired, that what was stuck is resolved once the fault ends, and that
// no write passed the proxy but those of the remedies.
package faults

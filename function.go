// Package unstick is a Knative function that finds Kubernetes workloads which can never
// start or end, says why, and takes the one action that makes their owner move on.
package unstick

import "github.com/unstick/unstick/functions"

// New returns the function, as Knative's func expects of a Go project's root package.
func New() *functions.Function { return functions.New(functions.Options{}) }

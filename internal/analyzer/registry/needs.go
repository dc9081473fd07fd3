package registry

import (
	"slices"
	"sync"

	"github.com/unstick/unstick/internal/analyzer/airflowtasks"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/foundationdb"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// Needs returns what all the analyzers need.
func Needs() []kube.Need {
	return slices.Concat(facts.Needs(), causes.Needs(), owners.Needs(), airflowtasks.Needs(), foundationdb.Needs())
}

// Kinds returns the kinds that unstick knows, with what is needed of each.
func Kinds() *kube.Registry { return kinds() }

var kinds = sync.OnceValue(func() *kube.Registry { return kube.NewRegistry(Needs()) })

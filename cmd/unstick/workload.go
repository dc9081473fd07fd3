package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
)

// explainable returns the kinds that explain takes: workloads, and whatever else is reported on.
func explainable() []kube.Kind {
	var kinds []kube.Kind
	for _, need := range slices.Backward(registry.Kinds().Needs()) {
		if need.Info.Workload || need.Reported || need.Kind != kube.Events && need.WakeOn&(kube.OnWarning|kube.OnChange) != 0 {
			kinds = append(kinds, need.Kind)
		}
	}
	return kinds
}

// kindNamed reads a type as kubectl takes it, and reports whether it is explainable.
func kindNamed(name string) (kube.Kind, bool) {
	kind, _ := registry.Kinds().Named(name)
	return kind, slices.Contains(explainable(), kind)
}

func explainableNames() string {
	var names []string
	for _, kind := range explainable() {
		names = append(names, strings.ToLower(kind.Name))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// parseWorkload reads the arguments of explain or approve: TYPE/NAME, TYPE NAME, or the name of a pod.
func parseWorkload(cmd *cobra.Command, args []string) (kind kube.Kind, name string, err error) {
	if len(args) > 0 {
		args = slices.Concat(strings.SplitN(args[0], "/", 2), args[1:])
	}
	switch {
	case len(args) == 1:
		return kube.Pods, args[0], nil
	case len(args) != 2 || args[1] == "":
		return kind, "", fmt.Errorf("name one workload, as in: %s job/report", cmd.CommandPath())
	}
	kind, ok := kindNamed(args[0])
	if !ok {
		return kind, "", fmt.Errorf("cannot %s a %q: give a %s", cmd.Name(), args[0], explainableNames())
	}
	return kind, args[1], nil
}

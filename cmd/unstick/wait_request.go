package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/wait"
)

// waitRequest is what the command line asks for: names, manifests, or else the kinds to try the selector on.
type waitRequest struct {
	named     []wait.Workload
	manifests []*manifest.Object
	kinds     []kube.Kind
	selector  labels.Selector
}

func (w *waitCommand) parse(args []string) (*waitRequest, error) {
	selector, err := labels.Parse(w.selector)
	if err != nil {
		return nil, fmt.Errorf("-l: %w", err)
	}
	request := &waitRequest{selector: selector}
	// As in kubectl, a type by itself may be followed by names.
	if len(args) > 1 && !strings.Contains(strings.Join(args, ""), "/") {
		names := args[1:]
		for i, name := range names {
			names[i] = args[0] + "/" + name
		}
		args = names
	}
	switch {
	case len(args) == 0 && !selector.Empty() && len(w.manifests) == 0:
		request.kinds = wait.Kinds
	case len(args) == 1 && !selector.Empty() && len(w.manifests) == 0 && !strings.Contains(args[0], "/"):
		request.kinds, err = waitableKinds(strings.Split(args[0], ",")...)
	case len(args) > 0 && !selector.Empty():
		err = errors.New("-l goes with types or with -f, and not with names")
	case len(args)+len(w.manifests) == 0:
		err = fmt.Errorf("name what to wait for, as in %s wait deploy/api, or give -f or -l", w.name)
	default:
		request.named, err = parseNames(args)
	}
	if err != nil || len(w.manifests) == 0 {
		return request, err
	}
	objects, problems := manifest.Read(w.manifests, manifest.Options{Stdin: w.in, Recursive: w.recursive})
	for _, problem := range problems {
		err = errors.Join(err, problem)
	}
	request.manifests = objects
	return request, err
}

func parseNames(args []string) ([]wait.Workload, error) {
	var named []wait.Workload
	for _, arg := range args {
		kindName, name, _ := strings.Cut(arg, "/")
		if name == "" {
			return nil, fmt.Errorf("%q needs a type and a name, as in deploy/api", arg)
		}
		kinds, err := waitableKinds(kindName)
		if err != nil {
			return nil, err
		}
		named = append(named, wait.Workload{Key: analyzer.Key{Kind: kinds[0], Name: name}})
	}
	return named, nil
}

func waitableKinds(names ...string) ([]kube.Kind, error) {
	kinds := make([]kube.Kind, len(names))
	for i, name := range names {
		kinds[i], _ = registry.Kinds().Named(name)
		if !slices.Contains(wait.Kinds, kinds[i]) {
			return nil, fmt.Errorf("cannot wait for a %q: give a deployment, statefulset, daemonset, job or pod", name)
		}
	}
	return kinds, nil
}

// resolve finds nothing only with an error: an empty wait would pass a deployment that never happened.
func (r *waitRequest) resolve(ctx context.Context, cluster kube.Reader, namespace string) ([]wait.Workload, error) {
	if len(r.kinds) > 0 {
		selected, err := wait.Select(ctx, cluster, namespace, r.kinds, r.selector)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w; -l lists every type of workload unless it is given some, as in: deploy,job -l %s",
				err, r.selector)
		case len(selected) == 0:
			return nil, fmt.Errorf("no workload in namespace %s matches %s; what another workload runs does not count",
				namespace, r.selector)
		}
		return selected, nil
	}
	for i := range r.named {
		r.named[i].Namespace = namespace
	}
	applied, err := wait.InManifests(r.manifests, namespace, r.selector)
	if err == nil && len(r.named)+len(applied) == 0 {
		err = errors.New("the manifests have no Deployment, StatefulSet, DaemonSet, Job or pod to wait for")
		if !r.selector.Empty() {
			err = fmt.Errorf("%w that matches %s", err, r.selector)
		}
	}
	return slices.Concat(r.named, applied), err
}

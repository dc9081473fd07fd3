package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

// clusterSource is a cluster or files, ready to analyze.
type clusterSource struct {
	reader kube.Reader
	policy *policyInUse
	// namespace is empty for all of them.
	namespace string
	// problems are the parts of the files that could not be read.
	problems []string
	// fullScan is a command line that scans the whole objects, if the input is pasted text that shows only a part.
	fullScan string
}

func (t *target) open(ctx context.Context) (*clusterSource, error) {
	local, err := config.Load(t.policyPath())
	if err != nil {
		return nil, err
	}
	policy := &policyInUse{process: t.process, get: func() *config.Policy { return local }}
	if len(t.files) == 0 {
		if t.nowFlag != "" {
			return nil, errors.New("--now goes with -f: a live cluster is judged at its own time")
		}
		api, namespace, err := t.connect(ctx)
		policy.follow(api, t.policyPath())
		return &clusterSource{reader: api, policy: policy, namespace: namespace}, err
	}
	now, err := parseTime(t.nowFlag, t.now())
	if err != nil {
		return nil, err
	}
	input := input.Read(t.files, input.Options{Stdin: t.in, Now: now, Clock: t.now(), Namespace: t.overrides.Context.Namespace})
	t.tuneGC(input)
	o := &clusterSource{reader: input.Snapshot, policy: policy}
	if !t.allNamespaces {
		o.namespace = t.overrides.Context.Namespace
	}
	if input.Command != "" {
		o.fullScan = input.Command + " | " + t.name + " scan -f -"
	}
	for _, problem := range input.Problems {
		o.problems = append(o.problems, problem.Error())
	}
	return o, nil
}

// tuneGC trades a little time for memory when a large input is judged. Each object that is
// decoded is garbage a moment later, and by default Go lets that double the heap.
func (t *target) tuneGC(read *input.Input) {
	const large, percent = 20_000, 25
	if read.Objects >= large && t.env["GOGC"] == "" {
		debug.SetGCPercent(percent)
	}
}

func parseTime(value string, now time.Time) (time.Time, error) {
	switch value {
	case "":
		return time.Time{}, nil
	case "now":
		return now, nil
	}
	if t, ok := input.ParseTime(value); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("--now %q is not a time with a zone, such as 2026-12-25T12:00:00Z", value)
}

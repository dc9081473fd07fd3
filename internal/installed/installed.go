// Package installed lets a process outside a cluster follow the policy that is installed in it,
// so that one maxMode stops the function and every laptop.
package installed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// A refusal rarely ends, and each one is a line in the cluster's audit log.
const readEvery, readEveryIfForbidden = time.Second, time.Minute

// Level says whether the installed policy could be followed.
type Level int

// The levels.
const (
	// Info means that it is followed, or that there is none.
	Info Level = iota
	// Warning means that this user may not read it, so that its maxMode stops nothing here.
	Warning
	// Error means that nothing is acted on, as the unreadable policy may forbid it.
	Error
)

// Status says which policy is in use.
type Status struct {
	Level   Level
	Message string
}

// Follower gives the policy that is in force in a cluster. It is safe for concurrent use.
type Follower struct {
	Cluster Getter
	// Parse is the policy loader.
	Parse func(name string, data []byte) (*policy.Policy, error)
	// Local returns the policy of the file at Path, or the built-in one if Path is empty.
	Local func() *policy.Policy
	Path  string
	// OnChange is told the first status, and each that differs from the last. It must not call Policy.
	OnChange func(Status)

	mu       sync.Mutex
	nextRead time.Time
	status   Status
	// installed is the last policy that could be parsed, and source is where it came from.
	installed    *policy.Policy
	source       configMap
	omitsAirflow bool
	// found means that the ConfigMap has been seen, valid or not.
	found bool
}

// Policy returns the given policy, or else the installed one, or else the built-in one.
// The installed maxMode caps it, and is at most a second old.
func (f *Follower) Policy() *policy.Policy {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !time.Now().Before(f.nextRead) {
		f.refresh()
	}
	current, maxMode := f.Local(), policy.Enforce
	if f.installed != nil {
		maxMode = f.installed.MaxMode
		if f.Path == "" {
			current = f.installed
		}
	}
	if f.status.Level == Error {
		maxMode = policy.Lower(maxMode, policy.Observe)
	}
	if policy.Lower(current.MaxMode, maxMode) != current.MaxMode {
		current = new(*current)
		current.MaxMode = maxMode
	}
	return current
}

func (f *Follower) refresh() {
	// No caller's deadline applies, as all of them share the answer. The client has a timeout of its own.
	source, err := read(context.Background(), f.Cluster)
	if err == nil {
		f.found = true
		err = f.parse(source)
	}
	status, interval := f.statusAfter(err), readEvery
	if status.Level == Warning {
		interval = readEveryIfForbidden
	}
	f.nextRead = time.Now().Add(interval)
	if status != f.status {
		f.status = status
		f.OnChange(status)
	}
}

func (f *Follower) parse(source configMap) error {
	switch {
	case source == f.source:
		return nil
	case source.policy == "":
		return fmt.Errorf("%s has nothing under the key %s", source, policyKey)
	}
	parsed, err := f.Parse(source.String(), []byte(source.policy))
	if err != nil {
		return err
	}
	// A connection names files in the function's pod. Here they would be this user's own, sent to a URL that others chose.
	f.omitsAirflow, parsed.Airflow = len(parsed.Airflow) > 0, nil
	f.installed, f.source = parsed, source
	return nil
}

func (f *Follower) statusAfter(err error) Status {
	using := "using the built-in policy"
	switch {
	case f.Path != "":
		using = "using the policy in " + f.Path
	case f.omitsAirflow:
		using = fmt.Sprintf("using the policy in %s without its Airflow connections", f.source)
	case f.installed != nil:
		using = fmt.Sprintf("using the policy in %s", f.source)
	}
	switch {
	case err == nil && f.Path != "":
		return Status{Info, fmt.Sprintf("%s, within the maxMode of %s, which is %s", using, f.source, f.installed.MaxMode)}
	case err == nil:
		return Status{Info, fmt.Sprintf("%s; its maxMode is %s", using, f.installed.MaxMode)}
	case !f.found && errors.Is(err, kube.ErrAbsent):
		return Status{Info, using + "; none is installed in the cluster"}
	case !f.found && apierrors.IsForbidden(err):
		return Status{Warning, fmt.Sprintf("%s; the installed policy could not be read, so its maxMode does not apply: %v", using, err)}
	default:
		return Status{Error, fmt.Sprintf("%s, and acting on nothing, as the installed policy cannot be read: %v", using, err)}
	}
}

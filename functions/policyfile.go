package functions

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/installed"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/record"
	"github.com/unstick/unstick/internal/remediate"
)

// mountedPolicy is where the manifests and func.yaml mount the ConfigMap. It is a variable for the tests.
var mountedPolicy = "/etc/unstick/policy.yaml"

const (
	namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
	// alarmInterval renews the Event of a broken policy, which the API server keeps for an hour.
	alarmInterval = 10 * time.Minute
)

// policyPath lets one func.yaml serve both a laptop, which has no mount, and the cluster.
// It looks for the directory, so that a ConfigMap with a misspelt key is a broken policy, and not the defaults.
func policyPath(env map[string]string) string {
	if path := env["UNSTICK_POLICY"]; path != "" {
		return path
	}
	if _, err := os.Stat(filepath.Dir(mountedPolicy)); err == nil {
		return mountedPolicy
	}
	return ""
}

// policyAlarm remembers the last Event about a broken policy.
type policyAlarm struct {
	writes sync.WaitGroup

	mu     sync.Mutex
	reason string
	raised time.Time
}

// localPolicy returns the policy of the file, and writes an Event while that is broken.
func (f *Function) localPolicy() *policy.Policy {
	current, err := f.policyFile.Policy()
	if err == nil || f.api == nil {
		return current
	}
	alarm := &f.alarm
	alarm.mu.Lock()
	defer alarm.mu.Unlock()
	if alarm.reason != err.Error() || time.Since(alarm.raised) >= alarmInterval {
		alarm.reason, alarm.raised = err.Error(), time.Now()
		alarm.writes.Go(func() {
			ctx := logging.WithLogger(context.Background(), f.log)
			recorder := record.New(f.api, remediate.New(f.api, f.localPolicy), f.listener)
			recorder.BrokenPolicy(ctx, installed.Reference(ownNamespace()), err)
		})
	}
	return current
}

func (f *Function) policyIsValid() bool {
	_, err := f.policyFile.Policy()
	return err == nil
}

// wait returns when the Events so far are written.
func (a *policyAlarm) wait() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writes.Wait()
}

// ownNamespace is empty outside a pod.
func ownNamespace() string {
	name, _ := os.ReadFile(namespaceFile)
	return strings.TrimSpace(string(name))
}

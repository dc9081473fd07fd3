package functions

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/telemetry"
)

// findingsPath is served in replay mode only: GET returns the report, and DELETE starts afresh.
const findingsPath = "/findings"

// replay builds a cluster and a clock from the events that it receives.
type replay struct {
	policy   func() *policy.Policy
	listener finding.Listener

	mu       sync.Mutex
	snapshot *kube.Snapshot
	pipeline *handlers.Pipeline
	// findings holds each as it last stood, also where the object has since healed or gone.
	findings map[subject]finding.Finding
}

type subject struct {
	namespace, kind, name, uid string
	pile                       bool
}

func subjectOf(f *finding.Finding) subject {
	return subject{f.Namespace, f.Kind, f.Name, string(f.UID), f.Pods > 0}
}

func newReplay(policy func() *policy.Policy, listener finding.Listener) *replay {
	r := &replay{policy: policy, listener: listener}
	r.reset()
	return r
}

func (r *replay) reset() {
	r.snapshot, r.findings = registry.Kinds().NewSnapshot(), map[subject]finding.Finding{}
	r.pipeline = handlers.New(handlers.Options{Cluster: r.snapshot, Policy: r.policy})
}

func (r *replay) receive(ctx context.Context, e *event.Event, hint events.Hint) (outcome string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if change, ok := apiserversource.ChangeOf(e.Type()); ok && !change.Reference {
		if err := r.store(e, change.Deleted); err != nil {
			return "", err
		}
	}
	if at := e.Time(); at.After(r.snapshot.Now()) {
		r.snapshot.SetNow(at)
	} else if r.snapshot.Now().IsZero() {
		r.snapshot.SetNow(time.Now())
	}
	switch {
	case hint.Sweep:
		r.keep(ctx, r.pipeline.Sweep(ctx, hint.Namespace))
		return telemetry.Swept, nil
	case r.pipeline.Concerns(hint):
		if !r.precedesItsPods(ctx, hint) {
			r.keep(ctx, r.pipeline.Look(ctx, hint))
		}
		return telemetry.Looked, nil
	default:
		return telemetry.Irrelevant, nil
	}
}

// precedesItsPods reports whether a hint is about a Job whose active pods have not arrived yet,
// as at the start of a recording. It would seem that none of them is stuck.
func (r *replay) precedesItsPods(ctx context.Context, hint events.Hint) bool {
	if hint.Kind != kube.Jobs.Name {
		return false
	}
	job, err := kube.Get[*batchv1.Job](ctx, r.snapshot, kube.Jobs, hint.Namespace, hint.Name)
	if err != nil || job.Status.Active == 0 {
		return false
	}
	pods, _ := r.snapshot.List(ctx, kube.Pods, kube.Query{Namespace: job.Namespace, Owner: job.UID}) // No list is complete here.
	return len(pods) == 0
}

func (r *replay) store(e *event.Event, deleted bool) error {
	data := e.Data()
	var meta metav1.TypeMeta
	if err := json.Unmarshal(data, &meta); err != nil {
		return fmt.Errorf("the data is not a Kubernetes object: %w", err)
	}
	if meta.Kind == "Secret" || meta.Kind == "ConfigMap" {
		return nil
	}
	obj, err := registry.Kinds().Decode(meta.APIVersion, meta.Kind, data)
	switch {
	case err != nil:
		return fmt.Errorf("the data is %w", err)
	case deleted:
		r.snapshot.Remove(obj)
	default:
		datePullStatus(obj, e)
		r.snapshot.Add(obj)
	}
	return nil
}

// datePullStatus makes up for a recording without managedFields, by which the last pull is dated.
// The update of a pod that waits for its image is its kubelet's.
func datePullStatus(obj kube.Object, e *event.Event) {
	pod, ok := obj.(*corev1.Pod)
	if !ok || len(pod.ManagedFields) > 0 || e.Time().IsZero() || !strings.HasSuffix(e.Type(), ".update") {
		return
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && strings.Contains(waiting.Reason, "ImagePull") {
			pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubelet", Subresource: "status", Time: new(metav1.NewTime(e.Time()))}}
		}
	}
}

// keep takes in findings, and passes on those that have something new to say.
func (r *replay) keep(ctx context.Context, report *finding.Report) {
	for _, f := range report.Findings {
		if last, ok := r.findings[subjectOf(&f)]; !ok || last.ID() != f.ID() {
			r.listener.Found(ctx, &f)
		}
		r.findings[subjectOf(&f)] = f
	}
}

// ServeHTTP serves findingsPath.
func (r *replay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch request.Method {
	case http.MethodDelete:
		r.reset()
		w.WriteHeader(http.StatusNoContent)
	case http.MethodGet:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(r.report(request.Context())) // The client has gone.
	default:
		w.Header().Set("Allow", "GET, DELETE")
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// report ends with a sweep, as the next ping would bring: many stuck pods never change again.
func (r *replay) report(ctx context.Context) *finding.Report {
	report := r.pipeline.Sweep(ctx, "")
	r.keep(ctx, report)
	over := maps.Clone(r.findings)
	for _, f := range report.Findings {
		delete(over, subjectOf(&f))
	}
	for _, f := range over {
		f.Over = true
		report.Findings = append(report.Findings, f)
	}
	report.Sort()
	return report
}

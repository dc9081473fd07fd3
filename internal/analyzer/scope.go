package analyzer

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Scope is what an evaluation may read, and where it reports what it could not.
// It serves one namespace, and is not safe for concurrent use.
type Scope struct {
	Reader    kube.Reader
	Namespace string
	Policy    *policy.Policy
	// InNamespace is the Namespace itself, where it was read.
	InNamespace kube.Object
	// Airflow is set in a running cluster, if the policy has a connection for the namespace.
	Airflow airflow.Reader

	// InMemory means that further reads cost no request.
	InMemory bool
	// OfFiles means that the Reader holds saved files.
	OfFiles bool
	// Once means that a person asks about this moment, and nothing will be evaluated again later.
	Once bool
	// Scanning means that every candidate of the namespace is being evaluated.
	Scanning bool
	// Partial means that the scan lacks some pods that are in trouble, which are left to another.
	Partial bool
	// Previous is set when a verdict is evaluated again. An analyzer may then skip whatever else its key covers.
	Previous *Verdict
	// BeforeWrite marks the last evaluation before a remedy. Lists other than of Events are fresh in it,
	// so it must list whatever the write's own preconditions do not cover.
	BeforeWrite bool

	// Report collects the counts, errors and warnings.
	Report finding.Report
	// Siblings holds the pods of each Job, JobSet or StatefulSet, which are listed once.
	Siblings map[types.UID]*facts.Siblings
	// LastEvicted holds the pod of each owner that was evicted last, or nil, once that was looked for.
	LastEvicted map[types.UID]*corev1.Pod

	podNames map[*PodIndex]podNames
	reported map[types.UID]bool
	judged   []kube.Kind
}

// NewScope returns a scope that reads each object as it needs it.
func NewScope(r kube.Reader, namespace string, p *policy.Policy) *Scope {
	return &Scope{
		Reader: r, Namespace: namespace, Policy: p, OfFiles: kube.OfFiles(r), Once: kube.OfFiles(r),
		Siblings: map[types.UID]*facts.Siblings{}, LastEvicted: map[types.UID]*corev1.Pod{},
		podNames: map[*PodIndex]podNames{}, reported: map[types.UID]bool{},
	}
}

// NewSubject starts the facts about an object, without its owners.
func (s *Scope) NewSubject(obj kube.Object) *facts.Subject {
	return &facts.Subject{Now: s.Reader.Now(), Policy: s.Policy, InNamespace: s.InNamespace, Object: obj}
}

// Fine reports whether a pod needs no evaluation. It reads no spec.
func (s *Scope) Fine(pod *corev1.Pod) bool {
	return facts.HealthyOrFinished(pod) && (!s.Once || !facts.RestartedOften(pod))
}

// PodPhases says which pods a scope lists.
type PodPhases bool

// A scope with UnfinishedPods must not be asked for a pod that has finished.
const (
	AllPods        PodPhases = false
	UnfinishedPods PodPhases = true
)

// ListEachKindOnce makes the scope answer from one list of each kind. Of a large namespace it holds no healthy
// pod, so a query for pods costs a request there unless it says Troubled, or is for an owner that has no such pod.
func (s *Scope) ListEachKindOnce(phases PodPhases, prefetch ...kube.Kind) *kube.Lists {
	filter := &kube.PodFilter{Fine: s.Fine, Unfinished: phases == UnfinishedPods, Prefetch: prefetch}
	lists := kube.NewLists(s.Reader, s.Namespace, filter)
	s.Reader, s.InMemory = lists, true
	return lists
}

// NamespaceDeleted reports whether the scope's Namespace was read, and is being deleted.
func (s *Scope) NamespaceDeleted() bool {
	return s.InNamespace != nil && s.InNamespace.GetDeletionTimestamp() != nil
}

// MarkReported notes that an object has a verdict, which also stands for the controllers that run it
// and for the objects related to it.
func (s *Scope) MarkReported(v *Verdict) {
	for _, obj := range v.Subject.Related {
		s.reported[obj.GetUID()] = true
	}
	s.reported[v.Subject.Object.GetUID()] = true
	for _, owner := range v.Subject.Owners {
		if !owner.Type.Builtin() || owner.Type == kube.Pods {
			return
		}
		s.reported[owner.UID] = true
	}
}

// Reported reports whether the scan so far has a verdict on an object, or on one that it runs.
// A partial scan takes it that a pod in trouble has one in another part.
func (s *Scope) Reported(obj kube.Object) bool {
	pod, isPod := obj.(*corev1.Pod)
	return s.reported[obj.GetUID()] || s.Partial && isPod && !facts.HealthyOrFinished(pod)
}

// ReportedUID is Reported for an object that this scan has evaluated.
func (s *Scope) ReportedUID(uid types.UID) bool { return s.reported[uid] }

// RecordError reports a read that went wrong, and ignores one that found nothing.
func (s *Scope) RecordError(err error) { s.Report.Errors = s.appendProblem(s.Report.Errors, err) }

// RecordWarning is RecordError for something that the rest of a sweep does not need.
func (s *Scope) RecordWarning(err error) { s.Report.Warnings = s.appendProblem(s.Report.Warnings, err) }

// RecordUnchecked reports a kind that may not be read. That holds no remedy and fails no sweep.
func (s *Scope) RecordUnchecked(kind kube.Kind) {
	if !slices.Contains(s.Report.Unchecked, kind.Resource) {
		s.Report.Unchecked = append(s.Report.Unchecked, kind.Resource)
	}
}

// CountJudged counts the objects of a kind once, however many analyzers scan it.
func (s *Scope) CountJudged(kind kube.Kind, n int) {
	if !slices.Contains(s.judged, kind) {
		s.judged, s.Report.Judged = append(s.judged, kind), s.Report.Judged+n
	}
}

// RecordUnreadable reports what could not be read about a subject.
func (s *Scope) RecordUnreadable(subject *facts.Subject) {
	for _, problem := range subject.Unreadable {
		s.RecordError(errors.New(problem))
	}
}

func (s *Scope) appendProblem(problems []string, err error) []string {
	const most = 10
	if !kube.Unreadable(err) || len(problems) >= most {
		return problems
	}
	problem := err.Error()
	if s.Namespace != "" {
		problem = fmt.Sprintf("namespace %s: %s", s.Namespace, problem)
	}
	if slices.Contains(problems, problem) {
		return problems
	}
	return append(problems, problem)
}

// WithRecover runs the work for one object, so that one that panics the code does not stop the others.
func (s *Scope) WithRecover(ctx context.Context, what fmt.Stringer, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.RecordError(fmt.Errorf("%s: internal error: %v", what, cause))
			logging.FromContext(ctx).Errorw("Recovered from a panic",
				"namespace", s.Namespace, "object", what.String(), "stack", string(debug.Stack()))
		}
	}()
	work()
}

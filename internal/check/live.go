package check

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
)

// state is the answer to a read. Only the API server's own 404 proves absence.
type state int

const (
	unknown state = iota
	present
	absent
)

type objectKey struct {
	kind            kube.Kind
	namespace, name string
}

// live asks a cluster each question once, and reports what it could not ask.
type live struct {
	cluster *Cluster
	report  *Report
	answers map[objectKey]state
	// classes are those of the PersistentVolumes, once listed is set. They are nil if that failed.
	classes map[string]bool
	listed  bool
	// broken is set by the first fault, so that a cluster that has gone costs one time-out.
	broken bool
}

func newLive(cluster *Cluster, report *Report) *live {
	return &live{cluster: cluster, report: report, answers: map[objectKey]state{}}
}

func keyOf(kind kube.Kind, namespace, name string) objectKey {
	if clusterScoped(kind) {
		namespace = ""
	}
	return objectKey{kind, namespace, name}
}

func (l *live) lookUp(ctx context.Context, kind kube.Kind, namespace, name string) state {
	key := keyOf(kind, namespace, name)
	if answer, asked := l.answers[key]; asked || l.broken {
		return answer
	}
	if name == "" || len(rest.IsValidPathSegmentName(name)) > 0 || len(rest.IsValidPathSegmentName(key.namespace)) > 0 {
		return absent
	}
	switch err := l.cluster.get(ctx, kind, key.namespace, name); {
	case err == nil:
		l.answers[key] = present
	case isAbsent(err):
		l.answers[key] = absent
	default:
		l.answers[key] = unknown
		l.failed("get "+kind.Resource, err)
	}
	return l.answers[key]
}

func isAbsent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// volumeOfClass tells whether a PersistentVolume has a class. A claim binds to it although there is no such StorageClass.
func (l *live) volumeOfClass(ctx context.Context, class string) state {
	if !l.listed && !l.broken {
		classes, err := l.cluster.volumeClasses(ctx)
		if err != nil {
			l.failed("list "+volumes.Resource, err)
		}
		l.classes, l.listed = classes, true
	}
	switch {
	case l.classes == nil:
		return unknown
	case l.classes[class]:
		return present
	default:
		return absent
	}
}

// failed reports Forbidden as a note on what was not checked, and anything else as an error.
func (l *live) failed(request string, err error) {
	if apierrors.IsForbidden(err) {
		l.report.note(Place{}, fmt.Sprintf("you may not %s, so the cluster was not asked about them", request))
		return
	}
	l.broken = true
	message := fmt.Sprintf("%s: %v; the cluster was asked nothing more", request, err)
	l.report.Errors = append(l.report.Errors, Remark{Message: message})
}

package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	// listAttempts bounds how often a list is tried whose token expires, or whose connection breaks.
	listAttempts = 3

	smallPage, largePage, pageOfEvents = 500, 5000, 30_000
	// filteredPage is as many objects as the API server reads from etcd at once when it applies a selector.
	filteredPage = 10_000
	// smallPagesFor is how long a server is asked for no more after it has failed to begin a large page in time.
	smallPagesFor = 10 * time.Minute
)

// List implements Reader. Its objects are all of one moment, so it starts over if its token expires.
// A custom kind that is not installed has no objects.
func (a *API) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	var list []Object
	for token, attempt := "", 1; ; {
		next, err := a.Page(ctx, kind, query, token, func(obj Object) { list = append(list, obj) })
		switch {
		case err == nil && next == "":
			return list, nil
		case err == nil:
			token = next
		case attempt < listAttempts && (expired(err) || brokeOff(err)):
			list, token = nil, ""
			attempt++
		default:
			return nil, err
		}
	}
}

// Page implements Pager.
func (a *API) Page(ctx context.Context, kind Kind, query Query, token string, each func(Object)) (string, error) {
	options, received := query.options(), false
	options.Limit, options.Continue = a.pageSize(kind, query, token), token
	receive := receiver{
		byStatus: query.byStatus,
		wants: func(obj Object) bool {
			received = true
			a.listed.Add(1)
			return query.matches(setGVK(obj, kind))
		},
		take: func(obj Object) { each(a.kinds.Trim(obj)) },
	}
	next, err := a.pageWhileItFlows(ctx, kind, query.Namespace, options, receive)
	// To find one object's Events the server reads them all, whatever the limit.
	tooLarge := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && options.Limit > smallPage && query.About == ""
	if tooLarge && !received {
		a.smallPagesUntil.Store(new(time.Now().Add(smallPagesFor)))
		options.Limit = smallPage
		next, err = a.pageWhileItFlows(ctx, kind, query.Namespace, options, receive)
	}
	if err == nil || a.kinds.custom(kind) && kind != Episodes && apierrors.IsNotFound(err) {
		return next, nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && expired(err) {
		next = status.ErrStatus.Continue
	}
	return next, fmt.Errorf("list %s: %w", kind.Resource, err)
}

// receiver gets the objects of a page.
type receiver struct {
	// byStatus means that wants may be shown a pod without its spec.
	byStatus bool
	wants    func(Object) bool
	take     func(Object)
}

// Listed returns how many objects all lists have brought so far.
func (a *API) Listed() int { return int(a.listed.Load()) }

// pageSize is large where a page is decoded as it arrives, and so takes no memory here.
// It then keeps the API server's share to some tens of megabytes.
func (a *API) pageSize(kind Kind, query Query, token string) int64 {
	switch until := a.smallPagesUntil.Load(); {
	case until != nil && time.Now().Before(*until):
		return smallPage
	case kind == Events:
		return pageOfEvents
	case kind == Pods && query.Unfinished && query.byStatus:
		return filteredPage
	case kind == Pods && token == "":
		return smallPage // Lists holds all pods of the first page.
	case a.kinds.typed(kind):
		return largePage
	default:
		return smallPage
	}
}

// pageWhileItFlows gives the time of a request to each object, so that a slow server can still send a large page.
func (a *API) pageWhileItFlows(ctx context.Context, kind Kind, namespace string, options metav1.ListOptions, to receiver) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(a.timeout, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()
	wants := to.wants
	to.wants = func(obj Object) bool {
		silence.Reset(a.timeout)
		return wants(obj)
	}
	next, err := a.page(ctx, kind, namespace, options, to)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return next, err
}

func (a *API) page(ctx context.Context, kind Kind, namespace string, options metav1.ListOptions, to receiver) (string, error) {
	var (
		list runtime.Object
		err  error
	)
	switch {
	case a.kinds.typed(kind):
		request := a.request(http.MethodGet, kind, namespace).VersionedParams(&options, metav1.ParameterCodec)
		body, err := request.Stream(ctx)
		if err != nil {
			return "", err
		}
		defer body.Close()
		return a.decodeList(body, kind, to)
	case kind.MetadataOnly:
		list, err = a.metadata.Resource(kind.gvr()).Namespace(namespace).List(ctx, options)
	default:
		list, err = a.dynamic.Resource(kind.gvr()).Namespace(namespace).List(ctx, options)
	}
	if err != nil {
		return "", err
	}
	return eachItem(list, to)
}

// eachItem passes on the items of a decoded page, and returns its token.
func eachItem(list runtime.Object, to receiver) (string, error) {
	page, ok := list.(metav1.ListInterface)
	if !ok || !meta.IsListType(list) {
		return "", errNoList
	}
	return page.GetContinue(), meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		if obj, ok := item.(Object); ok && to.wants(obj) {
			to.take(obj)
		}
		return nil
	})
}

func (q Query) options() metav1.ListOptions {
	var options metav1.ListOptions
	if q.Labels != nil {
		options.LabelSelector = q.Labels.String()
	} else if selector, err := metav1.LabelSelectorAsSelector(q.OwnerSelector); err == nil && q.OwnerSelector != nil {
		options.LabelSelector = selector.String()
	}
	options.FieldSelector = q.fieldSelector().String()
	return options
}

func (q Query) fieldSelector() fields.Selector {
	var terms []fields.Selector
	if q.About != "" {
		terms = append(terms, fields.OneTermEqualSelector("involvedObject.uid", string(q.About)))
	}
	if q.Node != "" {
		terms = append(terms, fields.OneTermEqualSelector("spec.nodeName", q.Node))
	}
	if q.Unfinished || q.notRunning {
		terms = append(terms, notInPhase(corev1.PodSucceeded))
	}
	if q.Unfinished {
		terms = append(terms, notInPhase(corev1.PodFailed))
	}
	if q.notRunning {
		terms = append(terms, notInPhase(corev1.PodRunning))
	}
	return fields.AndSelectors(terms...)
}

func notInPhase(phase corev1.PodPhase) fields.Selector {
	return fields.OneTermNotEqualSelector("status.phase", string(phase))
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

func brokeOff(err error) bool { return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) }

// walk reads pages from a token on, until the last or until pause says so. It returns the token to go on from,
// which is empty at the end. Unlike List it keeps its place when a token expires, so its objects may be of
// several moments. One may come twice.
func walk(ctx context.Context, p Pager, kind Kind, query Query, token string, each func(Object), pause func() bool) (string, error) {
	for attempt := 1; ; {
		next, err := p.Page(ctx, kind, query, token, each)
		switch {
		case err == nil && (next == "" || pause != nil && pause()):
			return next, nil
		case err == nil:
			token = next
		case attempt == listAttempts:
			return token, err
		case expired(err) || apierrors.IsBadRequest(err) && token != "":
			token = next // If the server offers none, the list starts over.
			attempt++
		case brokeOff(err):
			attempt++
		default:
			return token, err
		}
	}
}

// AsOfNow returns a token that goes on from the same place with the objects as they are when it is used.
// One that has not expired would show them as they were when its list began, minutes ago. This is what the
// API server offers for one that has. A token of another form stays as it is.
func AsOfNow(token string) string {
	var members map[string]json.RawMessage
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || json.Unmarshal(decoded, &members) != nil || string(members["v"]) != `"meta.k8s.io/v1"` {
		return token
	}
	members["rv"] = json.RawMessage("-1")
	encoded, err := json.Marshal(members)
	if err != nil {
		return token
	}
	return base64.RawURLEncoding.EncodeToString(encoded)
}

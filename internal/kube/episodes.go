package kube

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// Episodes is unstick's own custom kind, and the only one that is written. Its objects are unstructured.
// Unlike that of any other custom kind, its list fails with NotFound where it is not installed.
var Episodes = Kind{Group: "unstick.dev", Version: "v1", Name: "Episode", Resource: "episodes"}

// writtenKind is KindOf with the resource of every kind that is written.
func writtenKind(obj Object) Kind {
	if kind := KindOf(obj); !kind.Is(Episodes) {
		return kind
	}
	return Episodes
}

// send writes a whole object. A custom kind has no protobuf encoding.
func (a *API) send(ctx context.Context, verb string, obj Object, request *rest.Request) error {
	if writtenKind(obj) != Episodes {
		return a.write(ctx, verb, obj, request.Body(obj), nil)
	}
	body, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	return a.write(ctx, verb, obj, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), nil)
}

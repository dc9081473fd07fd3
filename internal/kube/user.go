package kube

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
)

// User returns the name by which the API server knows the caller. Anyone may ask, and nothing is stored.
func (a *API) User(ctx context.Context) (string, error) {
	const question = `{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	answer, err := a.rest.Post().AbsPath("/apis/authentication.k8s.io/v1/selfsubjectreviews").Timeout(a.timeout).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", runtime.ContentTypeJSON).Body([]byte(question)).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(answer, &review)
	}
	if err != nil {
		return "", fmt.Errorf("ask the API server who you are: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

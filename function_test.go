package unstick_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick"
)

// contract is what func looks for. It finds all but Handle by type assertion,
// so a wrong signature would be ignored in silence.
type contract interface {
	Handle(http.ResponseWriter, *http.Request)
	Start(context.Context, map[string]string) error
	Stop(context.Context) error
	Ready(context.Context) (bool, error)
	Alive(context.Context) (bool, error)
}

func TestNewMeetsTheContractOfFunc(t *testing.T) {
	var f contract = unstick.New()
	ready, err := f.Ready(t.Context())
	require.NoError(t, err)
	assert.False(t, ready, "func serves the probes before Start has run")

	require.NoError(t, f.Start(t.Context(), map[string]string{"UNSTICK_CLUSTER": "replay", "UNSTICK_LOG_LEVEL": "error"}))
	ready, _ = f.Ready(t.Context())
	alive, _ := f.Alive(t.Context())
	assert.True(t, ready)
	assert.True(t, alive)

	// This is what "func invoke" sends unless it is asked for a CloudEvent.
	answer := httptest.NewRecorder()
	f.Handle(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"message":"Hello World"}`)))
	assert.Equal(t, http.StatusBadRequest, answer.Code)
	assert.Contains(t, answer.Body.String(), "not a valid CloudEvent")
	assert.NoError(t, f.Stop(t.Context()))
}

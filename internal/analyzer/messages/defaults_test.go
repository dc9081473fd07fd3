package messages_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
)

// Only a permanent cause is checked for symptoms of a transient fault, so a cause that
// became remedied by default without becoming permanent would act during an outage.
func TestACauseIsPermanentExactlyIfItIsRemediedByDefault(t *testing.T) {
	defaults, err := config.Parse("empty", nil)
	require.NoError(t, err)

	permanent := 0
	for cause, settings := range defaults.Causes {
		_, fromMessage := messages.StageOf(cause)
		assert.Equal(t, fromMessage && settings.Action == policy.Remedy, messages.Permanent(cause), cause)
		if messages.Permanent(cause) {
			permanent++
		}
	}
	assert.NotZero(t, permanent, "the default policy lists no permanent cause")
}

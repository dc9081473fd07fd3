package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
)

func TestFindingsThatAreWrittenOneByOneMakeTheSameJSON(t *testing.T) {
	const awkward = "<a> \u202e \"findings\": []\n"
	report := &finding.Report{
		Findings: []finding.Finding{{Name: "a", Commands: []string{awkward}}, {Name: "b"}}, Errors: []string{awkward},
	}
	var whole, oneByOne strings.Builder
	require.NoError(t, encode(&whole, JSON, report))
	require.NoError(t, Write(&oneByOne, report, Options{Format: JSON}))
	assert.Equal(t, whole.String(), oneByOne.String())
}

package input_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/input"
)

// The test files of other projects are not ours to keep.
func TestTheFilesOfOtherProjectsAreRead(t *testing.T) {
	shared := os.Getenv("UNSTICK_SHARED")
	if shared == "" {
		t.Skip("UNSTICK_SHARED does not name the folder that holds peers/")
	}
	paths, err := filepath.Glob(filepath.Join(shared, "peers", "*", "*.*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	// These hold a record of a command that failed or found nothing.
	noOutput := regexp.MustCompile(`failed with return code|(?m)^No (?:events|resources) found`)
	for _, path := range paths {
		in := input.Read([]string{path}, input.Options{Clock: noon})
		if noOutput.MatchString(contents(t, path)) && len(everything(t, in)) == 0 {
			assert.NotEmpty(t, in.Problems, path)
			continue
		}
		assert.Empty(t, in.Problems, path)
		assert.NotEmpty(t, everything(t, in), path)
	}
}

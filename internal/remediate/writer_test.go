package remediate_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoOtherPackageHoldsAClientThatWrites(t *testing.T) {
	writer := regexp.MustCompile(`\bkube\.Client\b|\bairflow\.(Client|Pool|New)\b`)
	holders := map[string]bool{}
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		dir := filepath.Base(filepath.Dir(path))
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(dir, "test") {
			return err
		}
		source, err := os.ReadFile(path)
		if writer.Match(source) {
			holders[dir] = true
		}
		return err
	}))
	assert.Equal(t, map[string]bool{"remediate": true}, holders)
}

package text

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLineSpellsOutWhatATerminalWouldObey(t *testing.T) {
	for in, want := range map[string]string{
		"plain, naïve 日本語":  "plain, naïve 日本語",
		"\x1b[2Jgone":       `\x1b[2Jgone`,
		"\u009b31m":         `\u009b31m`,
		"a\rb\nc\td":        `a\rb c d`,
		"\u202etxt.exe":     `\u202etxt.exe`,
		"cut \xe6\x97":      `cut \xe6\x97`,
		"\x1b]0;title\a ok": `\x1b]0;title\a ok`,
	} {
		assert.Equal(t, want, Line(in))
	}
}

func TestAShellTakesAWordAsItIs(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	for _, word := range []string{"report-7x2kq", "a b", "it's", "$(echo no)", "`echo no`", "a;b|c&d>e", "*", "~", "=x", `\`, "", "#"} {
		out, err := exec.Command("sh", "-c", "printf '<%s>' "+Word(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, "<"+word+">", string(out))
	}
}

func TestANameIsNeverAFlag(t *testing.T) {
	assert.Equal(t, "kubectl -n A delete pod all", Kubectl("-A", "delete pod %s", "--all"))
	assert.Equal(t, "kubectl get node 'a; b'", Kubectl("", "get node %s", "a; b"))
}

func TestMarkdownMakesNoMarkup(t *testing.T) {
	assert.Equal(t, `\!\[x\](http:<!---->//a) \| \<b\> @<!---->all`, Markdown("![x](http://a) | <b> @all"))
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	assert.Equal(t, "日本語", Cut("日本語", 9))
	assert.Equal(t, "日...", Cut("日本語", 8))
}

func TestSpanRoundsAsPeopleDo(t *testing.T) {
	for in, want := range map[string]string{
		"-5s": "0s", "45s": "45s", "60s": "1m", "100s": "100s", "24m30s": "25m", "59m45s": "1h", "3h10m": "3h10m", "100h": "4d",
	} {
		d, err := time.ParseDuration(in)
		require.NoError(t, err)
		assert.Equal(t, want, Span(d))
	}
}

package unstick_test

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// mention is how code, manifests, alerts and the command's output name a page.
	mention     = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf spells a page's headings as GitHub does.
func anchorsOf(page string) []string {
	var anchors []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		title := strings.ToLower(link.ReplaceAllString(match[1], ""))
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-")
		earlier := seen[anchor]
		seen[anchor]++
		if earlier > 0 {
			anchor += "-" + strconv.Itoa(earlier)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

// targetsOf returns the places in the repository that a file points to, as paths from the root.
func targetsOf(t *testing.T, name, content string) []string {
	targets := mention.FindAllString(content, -1)
	if path.Ext(name) != ".md" {
		return targets
	}
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(content, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		target, err := url.Parse(match[1])
		require.NoError(t, err, name)
		switch {
		case target.IsAbs():
		case target.Path == "":
			targets = append(targets, name+"#"+target.Fragment)
		default:
			targets = append(targets, path.Join(path.Dir(name), target.Path)+"#"+target.Fragment)
		}
	}
	return targets
}

// sources returns the files that may point to a page. Test data and tests hold made-up links.
func sources(t *testing.T) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".func", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case slices.Contains([]string{".md", ".go", ".yaml", ".json", ".txt"}, path.Ext(name)) && !strings.HasSuffix(name, "_test.go"):
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func readFile(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func TestEveryLinkAndAnchorResolves(t *testing.T) {
	checked := 0
	for _, name := range sources(t) {
		for _, target := range targetsOf(t, name, readFile(t, name)) {
			checked++
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s points to %s, which does not exist", name, file)
			} else if anchor != "" && !slices.Contains(anchorsOf(readFile(t, file)), anchor) {
				t.Errorf("%s points to %s, and that page has no such heading", name, target)
			}
		}
	}
	assert.NotZero(t, checked)
}

func TestLinksAndHeadingsAreReadAsGitHubReadsThem(t *testing.T) {
	const page = "# 5. Many, at `once`\n[a](#x), [b](../b.md#y), [c](https://example.com), `[d](d)`\n" +
		"```sh\n# [e](e)\n```\n## Twice\n## Twice\n"
	assert.Equal(t, []string{"5-many-at-once", "twice", "twice-1"}, anchorsOf(page))
	assert.Equal(t, []string{"docs/a.md#x", "b.md#y"}, targetsOf(t, "docs/a.md", page))
	assert.Equal(t, []string{"docs/a.md#x"}, targetsOf(t, "rules.yaml", "description: See docs/a.md#x."))
}

func TestTheREADMELeadsToEveryPage(t *testing.T) {
	pages, err := fs.Glob(os.DirFS("."), "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	readme := readFile(t, "README.md")
	for _, page := range pages {
		assert.Contains(t, readme, "]("+page, "the README has no link to %s", page)
	}
}

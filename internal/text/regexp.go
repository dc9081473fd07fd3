package text

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern when it is first used, so that it adds nothing to a cold start.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Package lazy keeps work out of the start of the process, which every cold start of the function pays for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a regular expression on first use. It panics then if the expression is not valid.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

package messages

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/unstick/unstick/internal/lazy"
)

// allowsNone reports whether a limit that the pod exceeds is zero, so that no other pod's end makes room.
func allowsNone(c captures) bool {
	for _, limit := range amounts(c["limited"]) {
		if limit.IsZero() {
			return true
		}
	}
	return false
}

// neverFits reports whether one pod asks for more than the whole of a quota, so that waiting
// for others to end cannot help. A limit of zero does not count: that is how a queue is paused.
func neverFits(c captures) bool {
	limits := amounts(c["limited"])
	for name, requested := range amounts(c["requested"]) {
		if limit, ok := limits[name]; ok && !limit.IsZero() && requested.Cmp(limit) > 0 {
			return true
		}
	}
	return false
}

// saneAmount shuts out exponents such as 1e999999999, which take minutes to compare.
var saneAmount = lazy.Regexp(`^[0-9.]{1,30}(?:[A-Za-z]{0,2}|e-?\d\d?)$`)

// amounts reads "limits.cpu=2,pods=1", leaving out what it cannot.
func amounts(list string) map[string]resource.Quantity {
	read := map[string]resource.Quantity{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if !saneAmount().MatchString(value) {
			continue
		}
		if amount, err := resource.ParseQuantity(value); err == nil {
			read[name] = amount
		}
	}
	return read
}

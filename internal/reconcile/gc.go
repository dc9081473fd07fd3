package reconcile

import (
	"runtime/debug"
	"sync"
)

var collectingSooner sync.Mutex

// collectSooner has the heap grow by 30% between two collections, where it would double. The verdicts on a large
// namespace are the most that the process ever holds, and GOGC would cost every small request CPU too.
func collectSooner() (restore func()) {
	const percent = 30
	if !collectingSooner.TryLock() {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	if before < percent {
		debug.SetGCPercent(before)
	}
	return func() {
		debug.SetGCPercent(before)
		collectingSooner.Unlock()
	}
}

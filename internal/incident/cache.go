package incident

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

const (
	// concurrentCounts bounds the memory that a storm of events can take.
	concurrentCounts = 4
	// A count is used again for reuseFactor times as long as it took, up to reuseAtMost.
	// So a small namespace is always read afresh, and a crowded one is not read without pause.
	reuseFactor, reuseAtMost = 10, time.Minute
	countsKept               = 256
	countTimeout             = 20 * time.Second
)

// Cache reads the peers for those who have evaluated one object and not its namespace.
// Concurrent callers share one count, which keeps only the pods in trouble. It is safe for concurrent use.
type Cache struct {
	reader   kube.Reader
	inFlight singleflight.Group
	running  *semaphore.Weighted
	recent   *lru.Cache
}

// snapshot is what was counted in one namespace, at one stage.
type snapshot struct {
	peers          []Member
	began, expires time.Time
}

// NewCache makes no request.
func NewCache(r kube.Reader) *Cache {
	return &Cache{reader: r, running: semaphore.NewWeighted(concurrentCounts), recent: lru.New(countsKept)}
}

// Peers returns the members of the incidents in a verdict's namespace. A count will do only if the action
// was already due when it began: then it allows nothing that it would not have allowed at the time.
func (c *Cache) Peers(ctx context.Context, v *analyzer.Verdict) ([]Member, error) {
	at := stageOf(v.Subject.Object)
	key := fmt.Sprint(v.Finding.Namespace, "/", at)
	kept, _ := c.recent.Get(key)
	if last, ok := kept.(snapshot); ok && !last.began.Before(v.Finding.Due) && c.reader.Now().Before(last.expires) {
		return last.peers, nil
	}
	for joined := false; ; joined = true {
		counting := c.inFlight.DoChan(key, func() (any, error) {
			// Others may be waiting for it, so it does not end with the caller that began it.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), countTimeout)
			defer cancel()
			fresh, err := c.count(ctx, v.Finding.Namespace, at, v.Subject.Policy)
			if err == nil {
				c.recent.Add(key, fresh)
			}
			return fresh, err
		})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case result := <-counting:
			if counted := result.Val.(snapshot); result.Err != nil || joined || !counted.began.Before(v.Finding.Due) {
				return counted.peers, result.Err
			}
		}
	}
}

func (c *Cache) count(ctx context.Context, namespace string, at stage, p *policy.Policy) (counted snapshot, err error) {
	if err := c.running.Acquire(ctx, 1); err != nil {
		return snapshot{}, err
	}
	defer c.running.Release(1)
	scope := analyzer.NewScope(c.reader, namespace, p)
	scope.ListEachKindOnce(analyzer.UnfinishedPods)
	counted.began, err = c.reader.Now(), errors.New("internal error")
	scope.WithRecover(ctx, finding.Ref{Kind: kube.Namespaces.Name, Name: namespace}, func() {
		counted.peers, err = readPeers(ctx, scope, at)
	})
	ended := c.reader.Now()
	counted.expires = ended.Add(min(reuseFactor*ended.Sub(counted.began), reuseAtMost))
	return counted, err
}

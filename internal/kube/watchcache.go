package kube

import (
	"context"
	"strconv"
)

// mostFromCache bounds a list without pages, which an API server before 1.33 encodes whole in its memory.
const mostFromCache = 15_000

// AllowStalePods lets ReadPods use the API server's watch cache. Nothing bounds how far that lags if the pods
// of the first page are old, so no write may rest on such a list, not even on the outage that it rules out.
func (l *Lists) AllowStalePods() {
	if l.pods != nil {
		l.pods.mayLag = true
	}
}

// readRestFromCache reads the pods after the first page from the API server's watch cache, which must be at least as new as
// that page's pods. With the page's token the server may have to decode each from etcd, at three times the cost.
// It reports false if the cache lags, is not ready or is slow. The token then still serves.
func (l *Lists) readRestFromCache(ctx context.Context, query Query, first []Object) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var newest uint64
	for _, pod := range first {
		version, err := strconv.ParseUint(pod.GetResourceVersion(), 10, 64)
		if err != nil {
			return false
		}
		newest = max(newest, version)
	}
	p, before := l.pods, *l.pods
	listed := p.listed
	query.notOlderThan = strconv.FormatUint(newest, 10)
	query.Keep = func(pod Object) bool {
		if pod.GetName() <= before.last {
			return false
		}
		listed++ // The cache may not be in order of names.
		return p.keep(pod)
	}
	if token, err := p.pager.Page(ctx, Pods, query, "", l.add); err != nil || token != "" {
		p.last, p.listed, p.held = before.last, before.listed, before.held
		return false
	}
	p.listed = listed
	return true
}

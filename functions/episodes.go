package functions

import (
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/notify"
	"github.com/unstick/unstick/internal/reconcile"
	"github.com/unstick/unstick/internal/remediate"
)

// startEpisodes starts the notifier, and returns the listener with which a pipeline keeps episodes.
func (f *Function) startEpisodes() finding.Listener {
	store := episode.NewStore(f.api, remediate.New(f.api, f.policy))
	f.notifier = notify.New(store, f.policy, f.log)
	hooks := tracker.Hooks{Ended: f.sink.Ended, Deliver: f.notifier.Deliver}
	return reconcile.TrackingListener{Listener: f.listener, Tracker: tracker.New(f.api, store, hooks)}
}

// Package functions is the HTTP function: it receives CloudEvents, bounds the work that they
// cause, and wires the pipeline to a cluster, a policy and the signals.
package functions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/notify"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/policyfile"
	"github.com/unstick/unstick/internal/reconcile"
	"github.com/unstick/unstick/internal/remediate"
	"github.com/unstick/unstick/internal/sink"
	"github.com/unstick/unstick/internal/telemetry"
)

// Options replace what the function otherwise takes from its process.
type Options struct {
	// Cluster returns the connection. The default is KUBECONFIG, or else the pod's own account.
	Cluster func() (*rest.Config, error)
	// Log receives JSON lines. The default is standard error.
	Log io.Writer
}

// Function is the function. Its exported methods but Serve are those that Knative's func calls.
type Function struct {
	options Options
	limits  *limits
	// started is closed when Start has succeeded, and the fields below are set.
	started chan struct{}

	log      *zap.SugaredLogger
	metrics  *telemetry.Metrics
	sink     *sink.Sink
	notifier *notify.Notifier
	listener finding.Listener

	policy     func() *policy.Policy
	policyFile *policyfile.Follower
	alarm      policyAlarm

	// There is a live cluster, a replayed one, or a reason why there is none.
	api         *kube.API
	live        *live
	replay      *replay
	unconnected error
	// ownService is the URL of the Knative Service that the function runs as, if any.
	ownService string
	stopOnce   sync.Once
}

// New returns a function that has not started.
func New(options Options) *Function {
	return &Function{options: options, limits: newLimits(), started: make(chan struct{})}
}

// Start reads the policy and prepares the connection, and waits for no request.
// Bad variables are an error. A broken policy is not: the function says so, and acts on nothing until it is mended.
// Nor is a missing cluster: the function says so and is not ready.
func (f *Function) Start(ctx context.Context, env map[string]string) (err error) {
	out := f.options.Log
	if out == nil {
		out = os.Stderr
	}
	if f.log, err = telemetry.NewLogger(env, out); err != nil {
		return err
	}
	if out == os.Stderr {
		// The function has the process to itself.
		telemetry.RouteLibraryLogs(f.log)
	}
	f.policyFile, f.policy = policyfile.Follow(policyPath(env), config.Parse, f.log), f.localPolicy
	source := env["UNSTICK_CLUSTER"]
	if source != "" && source != "replay" {
		return fmt.Errorf("UNSTICK_CLUSTER is %q: set it to replay, or leave it unset for a live cluster", source)
	}
	if f.sink, err = sink.New(env, f.log); err != nil {
		return err
	}
	if f.metrics, err = telemetry.NewMetrics(ctx, env); err != nil {
		return errors.Join(err, f.sink.Close(ctx))
	}
	if err := f.metrics.ObservePolicy(f.policyIsValid); err != nil {
		return errors.Join(err, f.sink.Close(ctx), f.metrics.Close(ctx))
	}
	f.listener = finding.Listeners{telemetry.Log(f.log), f.metrics, f.sink}

	defer close(f.started)
	f.policyIsValid() // So that a broken one is logged now, with or without a cluster.
	if source == "replay" {
		f.replay = newReplay(f.policy, f.listener)
		f.log.Info("Started with no cluster: the events that arrive make one, and nothing is written")
		return nil
	}
	if f.api, f.unconnected = f.connect(env); f.unconnected != nil {
		f.log.Errorw("Not ready", "error", f.unconnected)
		return nil
	}
	f.log.Infow("Started", "server", f.api.Host(), "mode", f.policy().Mode, "maxMode", f.policy().MaxMode)
	f.followInstalled(env)
	f.live = newLive(f.api, handlers.New(handlers.Options{Cluster: f.api, Policy: f.policy, Listener: f.startEpisodes()}), f.log)
	f.ownService = serviceURL(env, ownNamespace())
	if f.ownService != "" {
		f.live.underServing = true
		go f.live.keepAlive(httpclient.New(keepaliveInterval, nil), f.ownService, f.watchRepeats)
	}
	return nil
}

func (f *Function) connect(env map[string]string) (*kube.API, error) {
	load := f.options.Cluster
	if load == nil {
		// Not ~/.kube/config: a function that is tried on a laptop must not find production by itself.
		rules := &clientcmd.ClientConfigLoadingRules{Precedence: filepath.SplitList(env["KUBECONFIG"])}
		load = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig
	}
	connection, err := load()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no cluster to reach: set KUBECONFIG, run in a pod, or set UNSTICK_CLUSTER=replay to work from events alone")
	}
	if err != nil {
		return nil, fmt.Errorf("there is no cluster to reach: %w", err)
	}
	connection = rest.CopyConfig(connection)
	// Within a cluster, gzip costs the API server more than it saves the network.
	connection.DisableCompression = true
	connection.Wrap(func(next http.RoundTripper) http.RoundTripper { return transientTransport{next} })
	return kube.NewAPI(connection, registry.Kinds())
}

// Stop lets the running work finish, and sends what the sink and the metrics still hold.
func (f *Function) Stop(ctx context.Context) error {
	if !f.hasStarted() {
		return nil
	}
	f.stopOnce.Do(func() {
		if f.live != nil {
			f.live.stop(ctx)
		}
		var closing sync.WaitGroup
		if f.ownService != "" {
			closing.Go(func() { f.live.handOver(ctx, httpclient.New(handoverTimeout, nil), f.ownService) })
		}
		if f.notifier != nil {
			closing.Go(func() { f.notifier.Close(ctx) })
		}
		closing.Go(f.alarm.wait)
		for _, signal := range []interface{ Close(context.Context) error }{f.metrics, f.sink} {
			closing.Go(func() {
				// A receiver that is down is no fault of this process.
				if err := signal.Close(ctx); err != nil {
					f.log.Warnw("Some signals were not sent", "error", err)
				}
			})
		}
		closing.Wait()
		f.log.Info("Stopped")
	})
	return nil
}

// Ready reports whether the function has started and its API server answers. It does not wait for a slow one.
func (f *Function) Ready(ctx context.Context) (bool, error) { return f.notReady(ctx) == nil, nil }

// Alive reports true: a restart would fix nothing that Ready can find wrong.
func (f *Function) Alive(context.Context) (bool, error) { return true, nil }

var errStarting = errors.New("the function is starting")

func (f *Function) notReady(ctx context.Context) error {
	switch {
	case !f.hasStarted():
		return errStarting
	case f.live != nil:
		return f.live.readiness.probe(ctx)
	default:
		return f.unconnected
	}
}

func (f *Function) hasStarted() bool {
	select {
	case <-f.started:
		return true
	default:
		return false
	}
}

// startEpisodes starts the notifier, and returns the listener with which a pipeline keeps episodes.
func (f *Function) startEpisodes() finding.Listener {
	store := episode.NewStore(f.api, remediate.New(f.api, f.policy))
	f.notifier = notify.New(store, f.policy, f.log)
	hooks := tracker.Hooks{Ended: f.sink.Ended, Deliver: f.notifier.Deliver}
	return reconcile.TrackingListener{Listener: f.listener, Tracker: tracker.New(f.api, store, hooks)}
}

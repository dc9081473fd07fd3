package functions

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/unstick/unstick/internal/text"
)

const (
	// keepaliveInterval is well within the shortest window that Serving's autoscaler allows, which is 6 s.
	keepaliveInterval = 2 * time.Second
	// keepaliveHorizon is a little more than the time between two pings.
	// A timer beyond it need not keep the pod alive, as the next ping's sweep sets it again.
	keepaliveHorizon = 6 * time.Minute
)

// serviceURL is empty unless the function runs in a pod of Knative Serving, which sets K_SERVICE.
func serviceURL(env map[string]string, namespace string) string {
	if env["K_SERVICE"] == "" || namespace == "" {
		return ""
	}
	return fmt.Sprintf("http://%s.%s.svc", env["K_SERVICE"], namespace)
}

// keepAlive calls the function's own Service for as long as it has work that no request waits for.
// Serving counts only requests, and would otherwise remove the pod with its queue and its timers.
// Meanwhile it runs watch for each namespace in which a remedy is coming.
func (l *live) keepAlive(client *http.Client, url string, watch func(ctx context.Context, namespace string)) {
	watches := namespaceWatches{watch: watch, running: map[string]context.CancelFunc{}}
	ticks := time.NewTicker(keepaliveInterval)
	defer ticks.Stop()
	warnings := rate.Sometimes{Interval: time.Minute}
	for {
		select {
		case <-l.work.Done():
			return
		case <-ticks.C:
		}
		idle := l.reconciles.idle() && l.sweeps.idle()
		urgent := l.timers.urgentWithin(keepaliveHorizon)
		urgent.Delete("") // A watch of no namespace would be one of all.
		watches.start(l.work, urgent)
		// A timer that has fired is set again only when its reconcile ends.
		if idle {
			watches.stopAllBut(urgent)
		}
		if idle && len(urgent) == 0 {
			continue
		}
		if err := getLiveness(l.work, client, url); err != nil && l.work.Err() == nil {
			warnings.Do(func() {
				l.log.Warnw("The keepalive failed, so Serving may stop this replica before its work is done",
					"error", text.Line(err.Error()))
			})
		}
	}
}

func getLiveness(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/health/liveness", nil)
	if err != nil {
		return err
	}
	return expectStatus(client, request, http.StatusOK)
}

// expectStatus sends a request, and fails on any other answer.
func expectStatus(client *http.Client, request *http.Request, status int) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return nil
}

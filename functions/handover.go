package functions

import (
	"context"
	"net/http"
	"sync"
	"time"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/text"
)

// handoverTimeout allows for the cold start of the next replica.
const handoverTimeout = 15 * time.Second

// leftUndone holds the namespaces in which a replica that stops has work or a remedy still to come.
type leftUndone struct {
	mu         sync.Mutex
	namespaces sets.Set[string]
}

func (u *leftUndone) add(namespaces sets.Set[string]) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.namespaces = namespaces.Union(u.namespaces)
}

func (u *leftUndone) list() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return sets.List(u.namespaces)
}

// handOver asks the function's own Service to sweep what this replica has left undone. Serving routes that to another
// replica. The Triggers drop repeated warnings, so without it nothing would wake one before the next ping.
func (l *live) handOver(ctx context.Context, client *http.Client, url string) {
	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	var pings sync.WaitGroup
	for _, namespace := range l.undone.list() {
		pings.Go(func() {
			if err := l.ping(ctx, client, url, namespace); err != nil {
				l.log.Warnw("No other replica has answered, so a remedy may wait for the next sweep",
					"namespace", text.Line(namespace), "error", text.Line(err.Error()))
			}
		})
	}
	pings.Wait()
}

func (l *live) ping(ctx context.Context, client *http.Client, url, namespace string) error {
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, url, *apiserversource.NewPing(namespace, l.server.Now()))
	if err != nil {
		return err
	}
	return expectStatus(client, request, http.StatusNoContent)
}

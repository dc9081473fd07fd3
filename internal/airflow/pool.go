package airflow

import (
	"context"
	"slices"
	"sync"

	"github.com/unstick/unstick/internal/policy"
)

// Reader is the part of a Client that only reads.
type Reader interface {
	Queued(ctx context.Context) ([]Task, error)
	Task(ctx context.Context, id TaskID) (Task, error)
	CanFailMapped(ctx context.Context) error
	Settings() *policy.Airflow
}

// Settings returns the connection's part of the policy.
func (c *Client) Settings() *policy.Airflow { return &c.conn }

// Pool keeps each namespace's client, and so its token, between reconciles. It is safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	clients map[string]pooled
}

type pooled struct {
	client *Client
	from   *policy.Airflow
}

// For returns the client of a namespace, or nil if the policy has no connection for it.
func (p *Pool) For(in *policy.Policy, namespace string) *Client {
	i := slices.IndexFunc(in.Airflow, func(conn policy.Airflow) bool { return conn.Namespace == namespace })
	if i < 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clients == nil {
		p.clients = map[string]pooled{}
	}
	// A policy is never changed in place, so the same address means the same settings.
	if p.clients[namespace].from != &in.Airflow[i] {
		p.clients[namespace] = pooled{New(in.Airflow[i]), &in.Airflow[i]}
	}
	return p.clients[namespace].client
}

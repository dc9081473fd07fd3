package main

import (
	"errors"
	"sync"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/installed"
	"github.com/unstick/unstick/internal/kube"
)

// policyInUse is the policy of one command, and tells the user which it is.
type policyInUse struct {
	// get is for the pipeline, which calls it before each write.
	get     func() *config.Policy
	process *process

	mu        sync.Mutex
	pending   []installed.Status
	announced bool
	stopped   bool
}

// follow uses the policy that is installed in a cluster. With a local file, only the installed maxMode applies.
func (p *policyInUse) follow(api *kube.API, path string) {
	follower := &installed.Follower{Cluster: api, Parse: config.Parse, Local: p.get, Path: path, OnChange: p.changed}
	p.get = follower.Policy
}

func (p *policyInUse) changed(status installed.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = p.stopped || status.Level == installed.Error
	p.pending = append(p.pending, status)
	if p.announced {
		p.flush()
	}
}

// announce says which policy is in use, and from then on each change. A command that writes calls it first.
// One that only reads calls it once it has something to show, so that a failure stays one line.
func (p *policyInUse) announce() {
	p.get()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.announced = true
	p.flush()
}

func (p *policyInUse) flush() {
	for _, status := range p.pending {
		level := "warning"
		if status.Level == installed.Info {
			level = "note"
		}
		p.process.printLines(level, status.Message)
	}
	p.pending = nil
}

// err is for a command that was asked to write. It fails if the installed policy was ever unreadable, which blocks writes.
func (p *policyInUse) err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return errors.New("nothing was acted on while the installed policy could not be read")
	}
	return nil
}

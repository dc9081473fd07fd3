package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// progress shows that a long run is alive: on one line of a terminal, or now and then in a log.
type progress struct {
	out   io.Writer
	began time.Time

	mu          sync.Mutex
	timer       *time.Timer
	done, total int
	shown       bool
	// cluster is set once there is one.
	cluster *kube.API
}

func startProgress(out io.Writer) *progress {
	const delay = 2 * time.Second
	p := &progress{out: out, began: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(delay, p.show)
	return p
}

func (p *progress) set(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = done, total
}

// watch adds the count of a cluster's listed objects, which moves within one large namespace too.
func (p *progress) watch(source kube.Reader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cluster, _ = source.(*kube.API)
}

func (p *progress) line() string {
	line := "working for " + text.Span(time.Since(p.began))
	var parts []string
	if p.total > 1 {
		parts = append(parts, fmt.Sprintf("%d of %d namespaces done", p.done, p.total))
	}
	if p.cluster != nil && p.cluster.Listed() > 0 {
		parts = append(parts, text.Count(p.cluster.Listed(), "object")+" read")
	}
	if len(parts) == 0 {
		return line
	}
	return line + ": " + strings.Join(parts, ", ")
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	line := p.line()
	p.shown = isTerminal(p.out)
	if p.shown {
		fmt.Fprint(p.out, clearLine+line)
		p.timer.Reset(time.Second)
	} else {
		fmt.Fprintln(p.out, line)
		p.timer.Reset(10 * time.Second)
	}
}

const clearLine = "\r\x1b[K"

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.timer = nil
	if p.shown {
		fmt.Fprint(p.out, clearLine)
	}
}

// Package policyfile reads the policy file, and follows its changes.
package policyfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"go.uber.org/zap"

	"github.com/unstick/unstick/internal/policy"
)

// MaxSize is that of a ConfigMap.
const MaxSize = 1 << 20

// Read returns up to one byte more than MaxSize. The empty path gives nothing.
func Read(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	return data, nil
}

// Parser is the policy loader. It must give the defaults for no data.
type Parser func(name string, data []byte) (*policy.Policy, error)

// Follower gives the policy as its file now stands. It is safe for concurrent use.
type Follower struct {
	path  string
	parse Parser
	log   *zap.SugaredLogger

	mu      sync.Mutex
	seen    []byte
	unread  bool
	current *policy.Policy
	broken  error
}

// Follow returns a Follower, which first reads the file when it is asked for the policy.
func Follow(path string, parse Parser, log *zap.SugaredLogger) *Follower {
	return &Follower{path: path, parse: parse, log: log}
}

// Policy never returns a nil policy. While the file is broken, which the error tells, that is the last good policy
// or else the defaults, and it acts on nothing: the edit may have been meant to stop unstick.
//
// It reads the file each time. That costs far less than the request to the API server that follows.
func (f *Follower) Policy() (*policy.Policy, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, err := Read(f.path)
	first := f.current == nil
	if unread := err != nil; !first && unread == f.unread && bytes.Equal(data, f.seen) {
		return f.current, f.broken
	}
	f.seen, f.unread = data, err != nil
	if err == nil && len(data) == 0 && !first {
		// An editor empties a file before it writes it, and the defaults may allow more than the policy did.
		err = errors.New("the policy file has become empty")
	}
	var next *policy.Policy
	if err == nil {
		next, err = f.parse(f.path, data)
	}
	switch {
	case err != nil:
		next = f.fallback()
		f.log.Errorw("The policy is broken, and nothing is acted on until it is mended", "error", err)
	case !first:
		f.log.Infow("The policy has changed", "mode", next.Mode, "maxMode", next.MaxMode)
	}
	f.current, f.broken = next, err
	return next, err
}

func (f *Follower) fallback() *policy.Policy {
	last := f.current
	if last == nil {
		last, _ = f.parse(f.path, nil) // The defaults are valid.
		policy.SetStandIn(last)
	}
	capped := new(*last)
	capped.MaxMode = policy.Lower(capped.MaxMode, policy.Observe)
	return capped
}

package config

import (
	"bytes"
	"errors"
	"sync"

	"go.uber.org/zap"

	"github.com/unstick/unstick/internal/policy"
)

// Follow loads a policy file, and returns a function that gives the policy as the file now stands.
// While the file is broken the last good policy holds, but nothing is acted on:
// the edit may have been meant to stop unstick.
func Follow(path string, log *zap.SugaredLogger) (func() *Policy, error) {
	f := &follower{path: path, log: log}
	var err error
	if f.seen, err = read(path); err != nil {
		return nil, err
	}
	if f.current, err = Parse(path, f.seen); err != nil {
		return nil, err
	}
	return f.policy, nil
}

type follower struct {
	path string
	log  *zap.SugaredLogger

	mu      sync.Mutex
	seen    []byte
	unread  bool
	current *Policy
}

// policy reads the file each time. That costs far less than the request to the API server that follows.
func (f *follower) policy() *Policy {
	f.mu.Lock()
	defer f.mu.Unlock()
	data, err := read(f.path)
	if unread := err != nil; unread == f.unread && bytes.Equal(data, f.seen) {
		return f.current
	}
	f.seen, f.unread = data, err != nil
	if err == nil && len(data) == 0 {
		// An editor empties a file before it writes it, and the defaults may allow more than the policy did.
		err = errors.New("the policy file has become empty")
	}
	var next *Policy
	if err == nil {
		next, err = Parse(f.path, data)
	}
	if err != nil {
		next = new(*f.current)
		next.MaxMode = policy.Lower(next.MaxMode, policy.Observe)
		f.log.Errorw("The policy is broken, and nothing is acted on until it is mended", "error", err)
	} else {
		f.log.Infow("The policy has changed", "mode", next.Mode, "maxMode", next.MaxMode)
	}
	f.current = next
	return next
}

package config

import (
	"go.uber.org/zap"

	"github.com/unstick/unstick/internal/policyfile"
)

// Follow loads a policy file, and returns a function that gives the policy as the file now stands.
// While the file is broken the last good policy holds, but nothing is acted on:
// the edit may have been meant to stop unstick.
func Follow(path string, log *zap.SugaredLogger) (func() *Policy, error) {
	file := policyfile.Follow(path, Parse, log)
	if _, err := file.Policy(); err != nil {
		return nil, err
	}
	return func() *Policy {
		current, _ := file.Policy() // It has been logged.
		return current
	}, nil
}

// Package config reads the policy file. The directories beside it hold the deployment manifests.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/charset"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/policyfile"
	"github.com/unstick/unstick/internal/text"
)

// Policy is a checked policy with every default filled in. It must not be changed.
type Policy = policy.Policy

// Load reads a policy file. The empty path gives the defaults.
// The error lists every mistake in the file, each with its line.
func Load(path string) (*Policy, error) {
	data, err := policyfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a policy in memory. The name is for errors.
func Parse(name string, data []byte) (*Policy, error) {
	if len(data) > policyfile.MaxSize {
		return nil, fmt.Errorf("%s: a policy may be at most 1 MiB", name)
	}
	root, err := document(data)
	if err != nil {
		return nil, errors.New(text.Line(name + ": " + err.Error()))
	}
	p, known := policy.Defaults(), registry.PolicyDefaults()
	d := &decoder{file: name, lines: map[string]int{}}
	if root != nil {
		d.decode(root, reflect.ValueOf(p).Elem(), "")
	}
	d.check(p, known)
	if err := d.err(); err != nil {
		return nil, err
	}
	for _, cause := range known {
		p.Causes[cause.Name] = policy.Merge(cause.Defaults, p.Causes[cause.Name])
	}
	return p, nil
}

// document returns the file's one YAML document, or nil if it has none.
func document(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for documents := yaml.NewDecoder(charset.NewReader(bytes.NewReader(data))); ; {
		var next yaml.Node
		switch err := documents.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil && strings.Contains(err.Error(), "cannot start any token"):
			return nil, fmt.Errorf("%w: look for a tab in the indentation, a Markdown fence, or a value that needs quotes", err)
		case err != nil:
			return nil, err
		case isNull(next.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins, and a policy is one", next.Line)
		default:
			root = next.Content[0]
		}
	}
}

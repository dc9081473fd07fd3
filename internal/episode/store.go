package episode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
)

// Writer writes episodes, and nothing else.
type Writer interface {
	// SaveEpisode replaces an episode at its resourceVersion, or creates one that has none.
	SaveEpisode(context.Context, *unstructured.Unstructured) error
	DeleteEpisode(context.Context, *unstructured.Unstructured) error
}

// Store reads and writes episodes. It is safe for concurrent use.
type Store struct {
	reader kube.Reader
	writer Writer
}

// NewStore makes no request. The writer may be nil if nothing is to be written.
func NewStore(reader kube.Reader, writer Writer) *Store { return &Store{reader, writer} }

// Now returns the API server's time, as precisely as it is known.
func (s *Store) Now() time.Time { return s.reader.Now().UTC().Truncate(time.Second) }

// Unavailable reports whether an error means that the resource is not installed, or that the right to it is missing.
func Unavailable(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

// List returns the episodes of a namespace, or of all, that have these labels.
// If one of them cannot be decoded, it returns the others with the error.
func (s *Store) List(ctx context.Context, namespace string, with labels.Set) ([]*Episode, error) {
	// By name, as a list whose token expires starts over.
	decoded, damaged := map[string]*Episode{}, map[string]error{}
	var order []string
	_, err := s.reader.List(ctx, kube.Episodes, kube.Query{Namespace: namespace, Labels: with.AsSelector(), Keep: func(obj kube.Object) bool {
		key := obj.GetNamespace() + "/" + obj.GetName()
		if decoded[key] == nil && damaged[key] == nil {
			order = append(order, key)
		}
		decoded[key], damaged[key] = decode(obj)
		return false
	}})
	if err != nil {
		return nil, err
	}
	var episodes []*Episode
	for _, key := range order {
		if err = errors.Join(err, damaged[key]); damaged[key] == nil {
			episodes = append(episodes, decoded[key])
		}
	}
	return episodes, err
}

// Save creates an episode, or replaces it if it is still as it was read.
func (s *Store) Save(ctx context.Context, e *Episode) error {
	obj, err := encode(e)
	if err != nil {
		return err
	}
	return s.writer.SaveEpisode(ctx, obj)
}

// Update reads an episode afresh, and stores what change makes of it unless that reports false.
// It returns the episode as it then is, and whether it was written.
func (s *Store) Update(ctx context.Context, e *Episode, change func(*Episode) bool) (*Episode, bool, error) {
	const maxAttempts = 5
	for attempt := 1; ; attempt++ {
		obj, err := s.reader.Get(ctx, kube.Episodes, e.Namespace, e.Name)
		if err != nil {
			return e, false, err
		}
		current, err := decode(obj)
		if err != nil {
			return e, false, err
		}
		if !change(current) {
			return current, false, nil
		}
		if err := s.Save(ctx, current); !apierrors.IsConflict(err) || attempt == maxAttempts {
			return current, err == nil, err
		}
	}
}

// Delete removes an episode if it is still as it was read.
func (s *Store) Delete(ctx context.Context, e *Episode) error {
	obj, err := encode(e)
	if err != nil {
		return err
	}
	return s.writer.DeleteEpisode(ctx, obj)
}

// Clone returns a copy whose labels may be changed in place, and whose other fields may be replaced.
func (e *Episode) Clone() *Episode {
	clone := *e
	clone.Labels = maps.Clone(e.Labels)
	return &clone
}

func decode(obj kube.Object) (*Episode, error) {
	var e Episode
	if err := convert(obj, &e); err != nil {
		return nil, fmt.Errorf("episode %s/%s is damaged, and deleting it mends that: %w", obj.GetNamespace(), obj.GetName(), err)
	}
	e.ManagedFields = nil // The API server keeps them when a write has none.
	if e.Labels == nil {
		e.Labels = map[string]string{}
	}
	return &e, nil
}

func encode(e *Episode) (*unstructured.Unstructured, error) {
	var obj unstructured.Unstructured
	return &obj, convert(e, &obj)
}

func convert[From, To any](from From, to *To) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

//go:build e2e

package faults

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/proxy"
)

// audit accounts for every write that reached the proxy, whether or not it got further.
func (s *stage) audit() {
	s.t.Helper()
	var want, stuck []string
	for _, w := range s.stuck {
		want, stuck = append(want, w.remedy...), append(stuck, w.name)
	}
	for _, r := range s.proxy.Requests() {
		if !r.IsWrite() {
			continue
		}
		write := describe(&r.Request)
		s.t.Logf("%s: the API server said %d, unstick heard %d", write, r.Upstream, r.Status)
		if write == share {
			require.Contains(s.t, r.Path, "/namespaces/default/")
			continue
		}
		require.Contains(s.t, r.Path, "/namespaces/"+s.namespace+"/", "a write outside the namespace")
		switch {
		case write == reserve, write == s.landed:
		case r.IsEpisode():
			s.auditEpisode(r, stuck)
		case write == announce:
			s.auditEvent(r, stuck)
		case !slices.Contains(want, write):
			assert.True(s.t, isAbout(write, s.raced...) && r.Upstream/100 == 4, "%s is no part of a remedy", write)
		}
	}

	done := s.actions()
	for _, w := range s.stuck {
		own := slices.DeleteFunc(slices.Clone(done), func(write string) bool { return !isAbout(write, w.name) })
		// What only prepares for the last write, a condition or the evidence, may be written again by a later look.
		last := w.remedy[len(w.remedy)-1]
		assert.Equal(s.t, count(w.remedy, last), count(own, last), "how often %s was done", last)
		assert.Equal(s.t, slices.Compact(slices.Clone(w.remedy)), distinct(own), "the order of the remedy")
	}

	s.assertUntouched(healthy)
	s.assertUntouched(patient)
	assert.True(s.t, s.runs(healthy), "the healthy Job still runs")
	assert.Len(s.t, s.podsOf(patient), 1)
}

func (s *stage) auditEvent(r proxy.Record, stuck []string) {
	s.t.Helper()
	obj, _, err := codec.Decode(r.Body, nil, nil)
	require.NoError(s.t, err)
	event := obj.(*corev1.Event)
	s.t.Logf("    %s on %s %s", event.Reason, event.InvolvedObject.Kind, event.InvolvedObject.Name)
	allowed := slices.Clone(stuck)
	if event.Reason == "RemedyHeld" {
		// While its Job cannot be read, nothing shows that the patient has a longer grace.
		allowed = slices.Concat(allowed, s.raced, []string{patient})
	}
	assert.True(s.t, isAbout("/"+event.InvolvedObject.Name, allowed...), "a wrong Event on %s: %s", event.InvolvedObject.Name, event.Message)
}

func (s *stage) auditEpisode(r proxy.Record, stuck []string) {
	s.t.Helper()
	var e episode.Episode
	require.NoError(s.t, json.Unmarshal(r.Body, &e))
	if e.Status.Applied == 0 {
		stuck = slices.Concat(stuck, s.raced, []string{patient})
	}
	assert.True(s.t, isAbout(e.Spec.Workload, stuck...), "a wrong episode of %s", e.Spec.Workload)
}

// assertUntouched checks a bare pod, or a Job and its pods, for any trace of a remedy.
func (s *stage) assertUntouched(name string) {
	s.t.Helper()
	pods := s.podsOf(name)
	require.NotEmpty(s.t, pods, name)
	for _, pod := range pods {
		assert.NotContains(s.t, pod.Annotations, wellknown.Cause, pod.Name)
		assert.Nil(s.t, pod.Spec.ActiveDeadlineSeconds, pod.Name)
	}
	if len(pods[0].OwnerReferences) > 0 {
		job := s.job(name)
		assert.NotContains(s.t, job.Annotations, wellknown.Cause, name)
		assert.Empty(s.t, job.Status.Conditions, name)
	}
}

// actions returns the writes that have changed a workload.
func (s *stage) actions() []string {
	var actions []string
	for _, r := range s.proxy.Writes() {
		if isAction(&r.Request) {
			actions = append(actions, describe(&r.Request))
		}
	}
	return actions
}

// isAbout reports whether a request names one of these workloads, or one of their pods.
func isAbout(request string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(request, "/"+name) })
}

func count(writes []string, write string) int {
	return len(slices.DeleteFunc(slices.Clone(writes), func(w string) bool { return w != write }))
}

// distinct returns each write once, in the order in which they first came.
func distinct(writes []string) []string {
	var first []string
	for _, write := range writes {
		if !slices.Contains(first, write) {
			first = append(first, write)
		}
	}
	return first
}

package input_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/kube"
)

func TestTextAndObjectsOfOnePodAreJoinedInEitherOrder(t *testing.T) {
	const podUID = "d7c674fc-d61f-4b81-bf59-5009b1b06447"
	pod, events, _ := strings.Cut(contents(t, pastes+"multidoc-events-v1.yaml"), "---\n")
	description := contents(t, pastes+"describe-current.txt")
	tables := contents(t, pastes+"events-and-pods-tables.txt")

	for name, tc := range map[string]struct{ a, b, uid, podFrom, eventFrom string }{
		"pod and description":    {pod, description, podUID, "", "describe"},
		"pod and tables":         {pod, tables, podUID, "", "table"},
		"Events and description": {events, description, podUID, "describe", ""},
		"description and tables": {description, tables, "text:Pod/etl/report-7x2kq", "describe", "describe"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{tc.a + "---\n" + tc.b, tc.b + "---\n" + tc.a} {
				in := sound(t, text)
				got := onlyPod(t, in)
				assert.EqualValues(t, tc.uid, got.UID)
				assert.Equal(t, noon, in.Snapshot.Now())
				for from, obj := range map[*string]kube.Object{&tc.podFrom: got, &tc.eventFrom: eventAbout(t, in, got, "FailedMount")} {
					assert.Equal(t, *from == "", obj.GetAnnotations()[kube.FromText] == "")
					assert.Contains(t, obj.GetAnnotations()[kube.FromText], *from)
				}
			}
		})
	}
}

func TestADescribedPodIsOwnedByTheRealJob(t *testing.T) {
	job := func(namespace string) string {
		return `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"report","namespace":"` + namespace + `","uid":"real"}}`
	}
	description := contents(t, pastes+"describe-current.txt")
	assert.EqualValues(t, "real", kube.OwnerOf(onlyPod(t, sound(t, description+job("etl")))).UID)
	assert.EqualValues(t, "text:Job/etl/report", kube.OwnerOf(onlyPod(t, sound(t, description+job("other")))).UID)
}

func TestObjectsWhoseUIDsWereTakenOutAreLinkedByName(t *testing.T) {
	text := contents(t, pastes+"multidoc-events-v1.yaml")
	for _, removed := range []string{`(?m)^ +uid: .*\n`, `(?m)^  uid: d7c674fc.*\nspec:`} {
		in := sound(t, regexp.MustCompile(removed).ReplaceAllStringFunc(text, func(match string) string {
			return match[strings.Index(match, "\n")+1:]
		}))
		pod := onlyPod(t, in)
		assert.Len(t, eventsAbout(t, in, pod, ""), 2)
		assert.NotEmpty(t, kube.OwnerOf(pod).UID)
		assert.Empty(t, pod.Annotations[kube.FromText])
	}
}

package messages

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnknownWordsBesideAPermanentMessageMakeItExplainOnly(t *testing.T) {
	const unknown = "the frobnicator is resting"
	for stage, e := range eachExample {
		// A storage driver's permanent rows go by an error code, and admission quotes free text.
		fromDriver := stage == Mount && strings.Contains(e.message, "rpc error")
		if !permanent(e.cause) || fromDriver || stage == Admit || stage == Schedule {
			continue
		}
		mixed := []string{e.message + ": " + unknown}
		if stage != Mount {
			mixed = append(mixed, unknown+": "+e.message)
		}
		for _, message := range mixed {
			// The kubelet's own parser has the last word on a name.
			if strings.HasPrefix(message, "Failed to apply default image tag") {
				continue
			}
			assert.False(t, permanent(Read(stage, message, lab, nil).Cause), message)
		}
	}
}

func TestARefusalWithAnUnknownReasonIsQuoted(t *testing.T) {
	for _, message := range []string{
		daemon + "denied: the billing service is resting",
		daemon + `Head "https://reg.example.com/v2/shop/app/manifests/1.2": unauthorized: the billing service is resting`,
		failed + resolve + "the billing service is resting: 403 Forbidden",
		failed + source + manifest + "manifest unknown: the billing service is resting",
	} {
		got := Read(Pull, message, lab, nil)
		assert.Equal(t, ImagePullFailing, got.Cause, message)
		assert.Contains(t, got.Summary, "the billing service is resting", message)
	}
}

func TestADenialIsPermanentOnlyIfItNamesARuleAndAPartOfThePod(t *testing.T) {
	for why, want := range map[string]bool{
		`[limits] container <main> has no resource limits`:    true,
		`privileged containers are not allowed`:               true,
		`failed expression: object.spec.hostNetwork == false`: true,
		`no`: false,
		`the platform team has paused this cluster`:            false,
		`new pods are not allowed`:                             false,
		`containers are not allowed outside the deploy window`: false,
		`images must be signed`:                                false,
	} {
		for _, prefix := range []string{denied, vap} {
			assert.Equal(t, want, Read(Admit, prefix+why, lab, nil).Cause == PodsRefused, prefix+why)
		}
	}
}

func TestAWaitIsAmbiguousOnlyIfNoReasonIsKnownToPass(t *testing.T) {
	for reasons, want := range map[string]bool{
		"9 node(s) had untolerated taint(s)":                               true,
		"1 node(s) are odd, 8 node(s) didn't match node selector":          true,
		"1 node(s) had untolerated taint(s), 8 Insufficient cpu":           false,
		"9 node(s) had untolerated taint {node.kubernetes.io/not-ready: }": false,
	} {
		got := Read(Schedule, noneOf+reasons, lab, nil)
		assert.True(t, got.Transient, reasons)
		assert.Equal(t, want, got.Ambiguous, reasons)
	}
}

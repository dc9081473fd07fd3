package messages

import (
	"slices"
	"strings"
)

// A denial is free text. These words show one that is about the moment or the webhook, and not about the pod.
var (
	waitingWords = []pattern{
		"quota", "quotas", "resourcequota", "budget", "capacity", "in use", "usage", "insufficient", "not enough",
		"exhausted", "limit reached", "limit exceeded", "limit has been {}", "reached", "too many", "concurrent",
		"concurrency", "already running", "queue", "queued", "retry", "retrying", "retried", "try again", "later",
		"wait", "waiting", "not yet", "not ready", "currently", "right now", "freeze", "frozen", "rate limit",
		"throttled",
	}
	faultWords = []pattern{
		"failed to", "unable to", "could not", "couldn't", "internal", "unexpected", "panic", "resulted in error",
		"error occurred", "not found", "cache", "synced", "initializing",
		// An image is signed and scanned some time after it is pushed.
		"signature", "signatures", "signed", "attestation", "attestations", "verify", "scan", "scanned",
		// A rule about the calendar.
		"window", "hours", "today", "until", "during", "weekend", "weekends", "incident",
	}
)

// A violation states a rule, and names a part of the pod that breaks it.
var (
	ruleWords = []pattern{
		"must", "required", "requires", "not allowed", "disallowed", "forbidden", "not permitted", "missing", "has no",
		"invalid", "validation error", "failed expression",
	}
	specWords = []pattern{
		"label", "labels", "annotation", "annotations", "image", "images", "tag", "container", "containers", "limits",
		"requests", "securityContext", "privileged", "capabilities", "hostPath", "hostNetwork", "volume", "volumes",
		"probe", "probes", "root", "runAsNonRoot", "runAsUser", "object.spec.{}", "object.metadata.{}",
	}
)

func mentions(words []pattern) func(captures) bool {
	return func(c captures) bool {
		_, found := findAny(words, normalize(c["why"], nil))
		return found
	}
}

// isViolation reports whether a denial is surely about the pod as it is written. Any other may be lifted.
func isViolation(c captures) bool {
	return !mayBeLifted(c) && mentions(ruleWords)(c) && mentions(specWords)(c)
}

func mayBeLifted(c captures) bool { return mentions(waitingWords)(c) || mentions(faultWords)(c) }

// IsPlainDenial reports whether a webhook or a policy has denied a pod with no word of waiting or of a fault of its own.
// That is too little to end a workload for, and enough to stop its deployment.
func IsPlainDenial(message string) bool {
	_, decided := admitTable.read(message, Context{})
	if !slices.Equal(decided.patterns, webhookDenial) && !slices.Equal(decided.patterns, policyDenial) {
		return false
	}
	_, why, _ := strings.Cut(message, " request")
	return !mayBeLifted(captures{"why": why})
}

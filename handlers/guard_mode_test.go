package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

func TestTheModeDecidesWhatIsWritten(t *testing.T) {
	const acts, reports, silent = "volume-source-missing: fail-job", "volume-source-missing: fail-job held by mode", ""
	for _, test := range []struct {
		name, policy string
		label        policy.Mode
		consent      bool
		want         string
	}{
		{name: "by default it observes", want: reports},
		{name: "the label enforces", label: policy.Enforce, want: acts},
		{name: "the policy enforces", policy: "mode: enforce", want: acts},
		{name: "an override enforces", policy: "overrides: [{namespaces: [shop], mode: enforce}]", want: acts},
		{name: "an override is of other namespaces", policy: "overrides: [{namespaces: [shop-*], mode: enforce}]", want: reports},
		{name: "the label observes against the policy", policy: "mode: enforce", label: policy.Observe, want: reports},
		{name: "the label is off", policy: "mode: enforce", label: policy.Off, want: silent},
		{name: "the label is misspelt", policy: "mode: enforce", label: "Off", want: reports},
		{name: "a system namespace is off", policy: "{mode: enforce, systemNamespaces: [shop]}", want: silent},
		{name: "unless it is labelled", policy: "systemNamespaces: [shop]", label: policy.Enforce, want: acts},
		{name: "maxMode caps the label", policy: "maxMode: observe", label: policy.Enforce, want: reports},
		{name: "maxMode off silences it", policy: `maxMode: "off"`, label: policy.Enforce, want: silent},
		{name: "consent raises observe", consent: true, want: acts},
		{name: "maxMode caps consent", policy: "maxMode: observe", consent: true, want: reports},
		{name: "consent does not raise a misspelt label", label: "Off", consent: true, want: reports},
	} {
		t.Run(test.name, func(t *testing.T) {
			eachWay(t, test.policy, inJob(noSecret()).With(ct.Namespace(ct.Home, test.label)), func(t *testing.T, w *world, pass func() *finding.Report) {
				w.options.Consent = test.consent
				assert.Equal(t, test.want, verdicts(pass().Findings))
				assert.Equal(t, test.want == acts, len(w.changes()) > 0, w.changes())
				assert.Equal(t, test.want != silent, len(w.events()) > 0, w.events())
			})
		})
	}
}

func TestConsentWritesNothingWhereTheModeIsOff(t *testing.T) {
	eachWay(t, "", inJob(noSecret()).With(ct.Namespace(ct.Home, policy.Off)), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.options.Consent = true
		pass()
		assert.Empty(t, w.Writes())
	})
}

func TestADryRunPlansAndWritesNothing(t *testing.T) {
	eachWay(t, "", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.options.DryRun = true
		assert.Equal(t, finding.Planned, pass().Findings[0].Remedy.Status)
		assert.Empty(t, w.Writes())
	})
}

func TestAnUnreadableNamespaceIsAtMostObserved(t *testing.T) {
	eachWay(t, "mode: enforce", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.options.Consent = true
		w.refuse("get Namespace", errForbidden)
		assert.Equal(t, "volume-source-missing: fail-job held by mode", verdicts(pass().Findings))
		assert.Empty(t, w.changes())
	})
}

func TestASweepOfAllActsByTheModeOfEach(t *testing.T) {
	var given ct.Scene
	for name, label := range map[string]policy.Mode{"enforced": policy.Enforce, "observed": policy.Observe, "off": policy.Off, "kube-system": ""} {
		given = given.With(stuckJob(name, long).But(func(obj kube.Object) { obj.SetNamespace(name) })...).With(ct.Namespace(name, label))
	}
	w := newWorld(t, "mode: enforce", given)

	report := w.pipeline().Sweep(w.context(), "")

	assert.Equal(t, []string{"patch Job/enforced/status FailureTarget"}, w.Actions())
	assert.Equal(t, []string{"kube-system", "off"}, report.Skipped)
	for _, write := range w.Writes() {
		assert.Contains(t, []string{"enforced", "observed"}, write.Namespace, write.String())
	}
}

func TestTheStopSwitchWorksInTheMiddleOfASweep(t *testing.T) {
	for name, stop := range map[string]func(*world){
		"maxMode":   func(w *world) { w.setPolicy("maxMode: observe") },
		"the label": func(w *world) { w.Set(ct.Namespace(ct.Home, policy.Off)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", many(4, func(name string) ct.Scene { return stuckJob(name, long) }).With(failures("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour))...))
			w.justBefore("patch Job", func() { stop(w) })
			w.sweep()
			assert.Len(t, w.Actions(), 1, "only the write that was under way")
		})
	}
}

func TestARunningPipelineFollowsMaxMode(t *testing.T) {
	w := newWorld(t, "", inJob(noSecret()))
	running := w.pipeline()

	w.setPolicy("maxMode: observe")
	running.Look(w.context(), hintOf(etl(0)))
	assert.Empty(t, w.changes())

	w.setPolicy("")
	running.Look(w.context(), hintOf(etl(0)))
	assert.Equal(t, failsJob("etl"), w.changes())
}

func TestASelectorLimitsASweep(t *testing.T) {
	w := newWorld(t, "", stuckJob("ours", long).But(labelled("Job", "team", "data")).With(stuckJob("theirs", long)...).With(failures("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour))...))
	w.options.Selector = labels.SelectorFromSet(labels.Set{"team": "data"})
	w.sweep()
	assert.Equal(t, failsJob("ours"), w.changes())
}

package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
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
			rt.BySweepAndHint(t, test.policy, rt.InJob(rt.NoSecret()).With(ct.Namespace(ct.Home, test.label)), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				env.Options.Consent = test.consent
				assert.Equal(t, test.want, rt.Verdicts(reconcile().Findings))
				assert.Equal(t, test.want == acts, len(env.Changes()) > 0, env.Changes())
				assert.Equal(t, test.want != silent, len(env.Events()) > 0, env.Events())
			})
		})
	}
}

func TestConsentWritesNothingWhereTheModeIsOff(t *testing.T) {
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()).With(ct.Namespace(ct.Home, policy.Off)), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Options.Consent = true
		reconcile()
		assert.Empty(t, env.Writes())
	})
}

func TestADryRunPlansAndWritesNothing(t *testing.T) {
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Options.DryRun = true
		assert.Equal(t, finding.Planned, reconcile().Findings[0].Remedy.Status)
		assert.Empty(t, env.Writes())
	})
}

func TestAnUnreadableNamespaceIsAtMostObserved(t *testing.T) {
	rt.BySweepAndHint(t, "mode: enforce", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Options.Consent = true
		env.Refuse("get Namespace", rt.ErrForbidden)
		assert.Equal(t, "volume-source-missing: fail-job held by mode", rt.Verdicts(reconcile().Findings))
		assert.Empty(t, env.Changes())
	})
}

func TestASweepOfAllActsByTheModeOfEach(t *testing.T) {
	var given ct.Scene
	for name, label := range map[string]policy.Mode{"enforced": policy.Enforce, "observed": policy.Observe, "off": policy.Off, "kube-system": ""} {
		given = given.With(rt.StuckJob(name, rt.Long).But(func(obj kube.Object) { obj.SetNamespace(name) })...).With(ct.Namespace(name, label))
	}
	env := rt.NewEnv(t, "mode: enforce", given)

	report := env.Pipeline().Sweep(env.Context(), "")

	assert.Equal(t, []string{"patch Job/enforced/status FailureTarget"}, env.Actions())
	assert.Equal(t, []string{"kube-system", "off"}, report.Skipped)
	for _, write := range env.Writes() {
		if write.Name != lease.ClusterName {
			assert.Contains(t, []string{"enforced", "observed"}, write.Namespace, write.String())
		}
	}
}

func TestTheStopSwitchWorksInTheMiddleOfASweep(t *testing.T) {
	for name, stop := range map[string]func(*rt.Env){
		"maxMode":   func(env *rt.Env) { env.SetPolicy("maxMode: observe") },
		"the label": func(env *rt.Env) { env.Set(ct.Namespace(ct.Home, policy.Off)) },
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.Many(4, func(name string) ct.Scene { return rt.StuckJob(name, rt.Long) }).With(rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour))...))
			env.JustBefore("patch Job", func() { stop(env) })
			env.Sweep()
			assert.Len(t, env.Actions(), 1, "only the write that was under way")
		})
	}
}

func TestARunningPipelineFollowsMaxMode(t *testing.T) {
	env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()))
	running := env.Pipeline()

	env.SetPolicy("maxMode: observe")
	running.Look(env.Context(), rt.HintOf(rt.ETL(0)))
	assert.Empty(t, env.Changes())

	env.SetPolicy("")
	running.Look(env.Context(), rt.HintOf(rt.ETL(0)))
	assert.Equal(t, rt.FailsJob("etl"), env.Changes())
}

func TestASelectorLimitsASweep(t *testing.T) {
	env := rt.NewEnv(t, "", rt.StuckJob("ours", rt.Long).But(rt.Labelled("Job", "team", "data")).With(rt.StuckJob("theirs", rt.Long)...).With(rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour))...))
	env.Options.Selector = labels.SelectorFromSet(labels.Set{"team": "data"})
	env.Sweep()
	assert.Equal(t, rt.FailsJob("ours"), env.Changes())
}

package installed_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/installed"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

const (
	home    = "configmaps/unstick/unstick-policy"
	moved   = "configmaps/ops/unstick-policy"
	binding = "clusterrolebindings//unstick-cluster"
)

type answer struct {
	obj kube.Object
	err error
}

var (
	forbidden = answer{err: apierrors.NewForbidden(corev1.Resource("configmaps"), "unstick-policy", errors.New("no"))}
	down      = answer{err: apierrors.NewServiceUnavailable("etcd is down")}
	absent    = answer{err: kube.ErrAbsent}
	inOps     = answer{obj: &rbacv1.ClusterRoleBinding{Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "ops"}}}}
)

func holding(text string) answer {
	return answer{obj: &corev1.ConfigMap{Data: map[string]string{"policy.yaml": text}}}
}

type cluster struct {
	answers  map[string]answer
	reads    int
	statuses []installed.Status
}

func (c *cluster) Get(_ context.Context, kind kube.Kind, namespace, name string) (kube.Object, error) {
	c.reads++
	a, ok := c.answers[kind.Resource+"/"+namespace+"/"+name]
	if !ok {
		a = absent
	}
	return a.obj, a.err
}

func follow(t *testing.T, given string, answers map[string]answer) (*installed.Follower, *cluster) {
	local, err := config.Parse("given", []byte(given))
	require.NoError(t, err)
	c := &cluster{answers: answers}
	f := &installed.Follower{
		Cluster: c, Parse: config.Parse, Local: func() *policy.Policy { return local },
		OnChange: func(s installed.Status) { c.statuses = append(c.statuses, s) },
	}
	if given != "" {
		f.Path = "mine.yaml"
	}
	return f, c
}

func TestWhichPolicyIsInForce(t *testing.T) {
	const mine, theirs, stopped = "piles: {keep: 77}", "piles: {keep: 88}", "piles: {keep: 88}\nmaxMode: observe"
	builtIn := policy.Defaults().Piles.Keep
	type in = map[string]answer
	for name, row := range map[string]struct {
		given   string
		answers in
		keep    int
		maxMode policy.Mode
		level   installed.Level
		says    string
	}{
		"installed":             {"", in{home: holding(theirs)}, 88, policy.Enforce, installed.Info, "in ConfigMap unstick/unstick-policy"},
		"installed and stopped": {"", in{home: holding(stopped)}, 88, policy.Observe, installed.Info, "maxMode is observe"},
		"given":                 {mine, in{home: holding(theirs)}, 77, policy.Enforce, installed.Info, "in mine.yaml"},
		"given and stopped":     {mine, in{home: holding(stopped)}, 77, policy.Observe, installed.Info, "which is observe"},
		"given and lower":       {mine + "\nmaxMode: off", in{home: holding(stopped)}, 77, policy.Off, installed.Info, "in mine.yaml"},
		"none":                  {"", nil, builtIn, policy.Enforce, installed.Info, "built-in policy; none is installed"},
		"forbidden":             {mine, in{home: forbidden, binding: forbidden}, 77, policy.Enforce, installed.Warning, "does not apply"},
		"down":                  {mine, in{home: down}, 77, policy.Observe, installed.Error, "etcd is down"},
		"invalid":               {"", in{home: holding("maxMode: obsreve")}, builtIn, policy.Observe, installed.Error, "line 1: maxMode"},
		"invalid, one given":    {mine, in{home: holding("maxMode: obsreve")}, 77, policy.Observe, installed.Error, "acting on nothing"},
		"under another key":     {"", in{home: {obj: &corev1.ConfigMap{}}}, builtIn, policy.Observe, installed.Error, "key policy.yaml"},
		"moved":                 {"", in{binding: inOps, moved: holding(stopped)}, 88, policy.Observe, installed.Info, "ops/unstick-policy"},
		"moved and forbidden":   {"", in{binding: inOps, moved: forbidden}, builtIn, policy.Enforce, installed.Warning, "does not apply"},
		"perhaps moved":         {"", in{binding: down}, builtIn, policy.Observe, installed.Error, "etcd is down"},
		"a tenant's lookalike":  {"", in{moved: holding(theirs)}, builtIn, policy.Enforce, installed.Info, "none is installed"},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := follow(t, row.given, row.answers)
			p := f.Policy()
			assert.Equal(t, row.keep, p.Piles.Keep)
			assert.Equal(t, row.maxMode, p.MaxMode)
			require.Len(t, c.statuses, 1)
			assert.Equal(t, row.level, c.statuses[0].Level)
			assert.Contains(t, c.statuses[0].Message, row.says)
		})
	}
}

func TestAChangeIsNoticedWithinASecondAndUndone(t *testing.T) {
	for name, change := range map[string]answer{
		"stopped": holding("piles: {keep: 88}\nmaxMode: observe"), "broken": holding("maxMode: of"), "emptied": holding(""),
		"deleted": absent, "forbidden": forbidden, "down": down,
	} {
		for _, given := range []string{"", "piles: {keep: 88}"} {
			synctest.Test(t, func(t *testing.T) {
				running := holding("piles: {keep: 88}")
				f, c := follow(t, given, map[string]answer{home: running})
				first := f.Policy()
				c.answers[home] = change
				time.Sleep(time.Second - 1)
				assert.Same(t, first, f.Policy(), name)
				assert.Equal(t, 1, c.reads, name)
				for range 3 {
					time.Sleep(time.Second)
					assert.Equal(t, policy.Observe, f.Policy().MaxMode, name)
					assert.Equal(t, 88, f.Policy().Piles.Keep, name)
				}
				assert.Equal(t, policy.Enforce, first.MaxMode, "a policy is never changed in place")

				c.answers[home] = running
				time.Sleep(time.Second)
				assert.Equal(t, policy.Enforce, f.Policy().MaxMode, name)
				assert.Len(t, c.statuses, 3, "each change is said once")
			})
		}
	}
}

func TestAPolicyThatBecomesReadableIsFollowed(t *testing.T) {
	for wait, before := range map[time.Duration]answer{time.Second: absent, time.Minute: forbidden} {
		synctest.Test(t, func(t *testing.T) {
			f, c := follow(t, "", map[string]answer{home: before})
			f.Policy()
			c.answers[home] = holding("maxMode: off")
			time.Sleep(wait - 1)
			assert.Equal(t, policy.Enforce, f.Policy().MaxMode)
			time.Sleep(time.Nanosecond)
			assert.Equal(t, policy.Off, f.Policy().MaxMode)
		})
	}
}

func TestOnlyAGivenPolicyConnectsToAirflow(t *testing.T) {
	const connected = "airflow: [{namespace: airflow, url: 'http://airflow.invalid', credentialsFile: /etc/airflow/login}]"
	f, c := follow(t, "", map[string]answer{home: holding(connected)})
	assert.Empty(t, f.Policy().Airflow)
	assert.Contains(t, c.statuses[0].Message, "without its Airflow connections")

	f, _ = follow(t, connected, map[string]answer{home: holding(connected)})
	assert.Len(t, f.Policy().Airflow, 1)
}

package kube_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

func TestDecodeRefusesQuantitiesThatTakeMinutesToCompute(t *testing.T) {
	decode := func(cpu string) (kube.Object, error) {
		return kube.Decode("v1", "Pod", []byte(`{"metadata":{"name":"a"},"spec":{"overhead":{"cpu":`+cpu+`}}}`))
	}
	for _, cpu := range []string{
		`"1e-999999999"`, `1e-999999999`, `" 1E+999999999 "`, `"1e4294967297"`, `"0.` + strings.Repeat("1", 2000) + `"`,
	} {
		_, err := decode(cpu)
		assert.ErrorContains(t, err, "a quantity beyond the limit of 1000 digits", cpu)
	}
	for cpu, want := range map[string]string{`"500m"`: "500m", `1e3`: "1e3", `"2Ei"`: "2Ei", `"1E"`: "1E", `null`: "0"} {
		obj, err := decode(cpu)
		require.NoError(t, err)
		assert.Equal(t, want, obj.(*corev1.Pod).Spec.Overhead.Cpu().String())
	}
}

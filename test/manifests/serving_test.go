package manifests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// admit does what Serving's webhook does to a new Service, with the default configuration.
func admit(t *testing.T, service *servingv1.Service) error {
	t.Helper()
	ctx := apis.WithinCreate(t.Context())
	service.SetDefaults(ctx)
	// Warnings count too.
	if err := service.Validate(ctx); err != nil {
		return err
	}
	return nil
}

func TestServingAdmitsEveryService(t *testing.T) {
	var services int
	for _, overlay := range overlays(t) {
		for _, service := range all[servingv1.Service](t, render(t, shipped(overlay)), "Service") {
			services++
			assert.Equal(t, "cluster-local", service.Labels["networking.knative.dev/visibility"], overlay)
			assert.Equal(t, "0", service.Spec.Template.Annotations["autoscaling.knative.dev/min-scale"], overlay)
			assert.NoError(t, admit(t, &service), overlay)
		}
	}
	assert.NotZero(t, services)
}

func TestServingRefusesWhatADeploymentWouldAllow(t *testing.T) {
	shippedService := only[servingv1.Service](t, render(t, shipped("knative")), "Service")
	for complaint, change := range map[string]func(*servingv1.Service, *corev1.Container){
		"securityContext": func(s *servingv1.Service, _ *corev1.Container) {
			s.Spec.Template.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true)}
		},
		"autoscaling annotations": func(s *servingv1.Service, _ *corev1.Container) {
			s.Annotations = s.Spec.Template.Annotations
		},
		"reserved environment variable": func(_ *servingv1.Service, c *corev1.Container) {
			c.Env = append(c.Env, corev1.EnvVar{Name: "PORT", Value: "8080"})
		},
		"reserved port": func(_ *servingv1.Service, c *corev1.Container) {
			c.Ports[0].ContainerPort = 9090
		},
	} {
		service := shippedService.DeepCopy()
		change(service, &service.Spec.Template.Spec.Containers[0])
		assert.ErrorContains(t, admit(t, service), complaint)
	}
}

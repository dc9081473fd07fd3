package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/controllers"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// builtIn are the objects that the control plane provides.
var builtIn = map[kube.Kind][]string{
	kube.ServiceAccounts: {"default"},
	configMaps:           {"kube-root-ca.crt", "openshift-service-ca.crt"},
	priorityClasses:      {"system-node-critical", "system-cluster-critical"},
}

func (c *checker) checkClaim(ctx context.Context, claim claim) {
	c.checkReferences(ctx, claim.object, []reference{classReference(&claim.typed, nil)})
}

// checkReferences reports each missing object and each missing key once, where the object first needs it.
func (c *checker) checkReferences(ctx context.Context, o *object, refs []reference) {
	type target struct{ object, key string }
	reported := map[target]bool{}
	for _, ref := range refs {
		if ref.name == "" || slices.Contains(builtIn[ref.kind], ref.name) {
			continue
		}
		var p *analyzer.Prediction
		at, missing := ref.at, target{object: ref.String()}
		switch found := c.input.find(ref.kind, o.namespace, ref.name); {
		case c.input.makes(ref, o.namespace):
		case len(found) == 0:
			p = c.missingObject(ctx, o, ref)
		case ref.key != "":
			p, at, missing.key = c.missingKey(o, ref, found), ref.keyAt, ref.key
		}
		if p != nil && !reported[missing] {
			reported[missing], p.Container = true, ref.container
			c.add(o, at, p)
		}
	}
}

func (c *checker) missingObject(ctx context.Context, o *object, ref reference) *analyzer.Prediction {
	meaning := ref.ifMissing(o.namespace)
	p := &analyzer.Prediction{Cause: causeFor(o, meaning.Cause), Fix: meaning.Fix}
	needs := fmt.Sprintf("%s needs %s", ref.user(), ref)
	state := unknown
	if c.live != nil && ref.kind != secrets {
		state = c.live.lookUp(ctx, ref.kind, o.namespace, ref.name)
	}
	switch state {
	case present:
		return nil
	case unknown:
		p.Summary, p.Fix = needs+", which is not in the input", "unless it exists already, "+p.Fix
		return p
	}

	p.Summary, p.Certain = needs+", which is neither in the input nor in the cluster", true
	if ref.kind == storageClasses {
		switch c.live.volumeOfClass(ctx, ref.name) {
		case present:
			return nil
		case unknown:
			p.Doubt("a PersistentVolume of that class would do as well")
		}
	}
	switch maker := c.input.likelyOwner(ref.name, o.namespace); {
	case maker != nil:
		p.Doubt(fmt.Sprintf("the operator of %s may create it", maker))
	case c.input.allows(ref.kind, "", "create"):
		p.Doubt("a role in the input allows something to create it")
	case ref.kind == configMaps && c.live.lookUp(ctx, namespaces, "", o.namespace) == absent:
		p.Doubt("a controller may copy it into the new namespace")
	}
	return p
}

// causeFor names a refused pod as a scan would.
func causeFor(o *object, cause finding.Cause) finding.Cause {
	refused := cause == messages.PodsRefused || cause == messages.PodsDelayed
	if refused && o.groupKind().Group == kube.Deployments.Group {
		return controllers.ReplicasRefused
	}
	return cause
}

// missingKey takes the objects that the reference may mean. The key is missing only if none of them has it.
func (c *checker) missingKey(o *object, ref reference, found []*object) *analyzer.Prediction {
	fields := []string{"data", "stringData"}
	if ref.kind == configMaps {
		fields = []string{"data", "binaryData"}
	}
	// The kubelet fills env from a ConfigMap's data alone.
	usable := fields
	if ref.kind == configMaps && ref.container != "" {
		usable = fields[:1]
	}
	if slices.Contains(keysOf(found, usable), ref.key) {
		return nil
	}
	p := &analyzer.Prediction{
		Cause: ref.ifMissing(o.namespace).Cause, Certain: true,
		Summary: fmt.Sprintf("%s needs key %q, which %s does not have", ref.user(), ref.key, ref),
		Fix:     fmt.Sprintf("add the key to %s (%s), or correct it here", ref, found[0].place(nil)),
	}
	keys := keysOf(found, fields)
	switch like := slices.IndexFunc(keys, func(key string) bool { return plainKey(key) == plainKey(ref.key) }); {
	case slices.Contains(keys, ref.key):
		p.Fix = "move the key from binaryData to data: env cannot read binaryData"
	case like >= 0:
		p.Fix += fmt.Sprintf("; it has %q", keys[like])
	}
	switch {
	case !slices.ContainsFunc(found, func(candidate *object) bool { return candidate.namespace == o.namespace }):
		p.Doubt("that is, if both go into one namespace")
	case len(keys) == 0:
		p.Doubt("it has no data at all, so a controller or a hook may fill it")
	case slices.ContainsFunc(found, asksForData):
		p.Doubt("it is marked for a controller that may add the key")
	case c.input.mayUpdate(ref):
		p.Doubt("a role in the input allows a hook or a controller to add the key")
	}
	return p
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

func plainKey(key string) string { return separators.Replace(strings.ToLower(key)) }

func keysOf(objects []*object, fields []string) []string {
	var keys []string
	for _, o := range objects {
		for _, field := range fields {
			data, _ := o.Object.Object[field].(map[string]any)
			for key := range data {
				keys = append(keys, key)
			}
		}
		if o.text("type") == string(corev1.SecretTypeServiceAccountToken) {
			keys = append(keys, corev1.ServiceAccountTokenKey, corev1.ServiceAccountRootCAKey, corev1.ServiceAccountNamespaceKey)
		}
	}
	slices.Sort(keys)
	return keys
}

// configuration implements causes.Configuration.
func (in *input) configuration(w *workload, c *corev1.Container) (text string, complete bool) {
	refs := envReferences(c, nil)
	for _, volume := range w.template.Spec.Volumes {
		if mounts(c, volume.Name) {
			refs = append(refs, volumeReferences(&volume, nil)...)
		}
	}
	var lines []string
	complete = true
	for _, ref := range refs {
		found := in.find(ref.kind, w.namespace, ref.name)
		if ref.kind == secrets || len(found) == 0 {
			// One variable from a Secret is a password, and no configuration.
			complete = complete && ref.container != "" && ref.key != ""
			continue
		}
		for _, key := range keysOf(found[:1], []string{"data"}) {
			lines = append(lines, key+"="+found[0].text("data", key))
		}
	}
	return strings.Join(lines, "\n"), complete
}

package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// madeFrom returns the Secrets that a well-known controller makes or fills from an object.
func madeFrom(o *object) []objectName {
	var names []string
	switch o.groupKind().String() {
	case "Certificate.cert-manager.io":
		names = []string{o.text("spec", "secretName")}
	case "ExternalSecret.external-secrets.io":
		names = []string{cmp.Or(o.text("spec", "target", "name"), o.GetName())}
	case "SealedSecret.bitnami.com", "OnePasswordItem.onepassword.com":
		names = []string{o.GetName()}
	case "VaultStaticSecret.secrets.hashicorp.com", "VaultDynamicSecret.secrets.hashicorp.com",
		"VaultPKISecret.secrets.hashicorp.com":
		names = []string{o.text("spec", "destination", "name")}
	case "Service":
		names = []string{o.text("metadata", "annotations", "service.beta.openshift.io/serving-cert-secret-name")}
	case "SecretProviderClass.secrets-store.csi.x-k8s.io":
		var class struct {
			Spec struct {
				SecretObjects []struct {
					SecretName string `json:"secretName"`
				} `json:"secretObjects"`
			} `json:"spec"`
		}
		_ = o.Decode(&class) // What cannot be read makes nothing, and the reference is warned of.
		for _, secret := range class.Spec.SecretObjects {
			names = append(names, secret.SecretName)
		}
	}
	var made []objectName
	for _, name := range names {
		made = append(made, objectName{secrets.GroupKind(), name})
	}
	return made
}

// makes reports whether something in the input stands in for the object of a reference.
func (in *input) makes(ref reference, namespace string) bool {
	switch ref.kind {
	case storageClasses:
		// Volumes that are made by hand need no class behind the name.
		return slices.ContainsFunc(in.byKind[volumes.GroupKind()], func(volume *object) bool {
			return volume.text("spec", "storageClassName") == ref.name
		})
	case kube.Claims:
		return slices.ContainsFunc(in.workloads, func(w *workload) bool {
			return w.mayBeIn(namespace) && slices.ContainsFunc(w.claimTemplates, func(c corev1.PersistentVolumeClaim) bool {
				ordinal, ok := strings.CutPrefix(ref.name, c.Name+"-"+w.name()+"-")
				return ok && strings.Trim(ordinal, "0123456789") == ""
			})
		})
	default:
		return len(within(namespace, in.makers[objectName{ref.kind.GroupKind(), ref.name}])) > 0
	}
}

// likelyOwner returns a custom resource after which its operator may name an object, or nil.
func (in *input) likelyOwner(name, namespace string) *object {
	at := slices.IndexFunc(in.custom, func(o *object) bool {
		return o.mayBeIn(namespace) && strings.Contains("-"+name+"-", "-"+o.GetName()+"-")
	})
	if at < 0 {
		return nil
	}
	return in.custom[at]
}

// describesOthers matches the groups of Kubernetes itself, and those that routes and monitors are in.
// A chart gives such objects its own name, and nothing that a pod needs is made from them.
var describesOthers = lazy.Regexp(
	`^[^.]*$|\.(k8s|istio)\.io$|^(monitoring\.coreos\.com|route\.openshift\.io|traefik\.io|keda\.sh|cert-manager\.io)$`)

// dataRequest matches the labels and annotations that ask a controller to generate, copy or inject data.
var dataRequest = lazy.Regexp(
	`secret-?gen|autogenerate|replicate-from|/reflects$|inject|sealedsecrets\.bitnami\.com/(managed|patch)|^cert-manager\.io/`)

func asksForData(o *object) bool {
	keys := slices.Concat(slices.Collect(maps.Keys(o.GetAnnotations())), slices.Collect(maps.Keys(o.GetLabels())))
	return slices.ContainsFunc(keys, dataRequest().MatchString)
}

// mayUpdate reports whether the input prepares for a change to this very object: a role names it, or a
// role covers all of its kind and a container is told its name. An operator's wide role alone says nothing.
func (in *input) mayUpdate(ref reference) bool {
	if in.allows(ref.kind, ref.name, "update", "patch") {
		return true
	}
	return in.allows(ref.kind, "", "update", "patch") && slices.ContainsFunc(in.workloads, func(w *workload) bool {
		return slices.ContainsFunc(containersOf(&w.template.Spec), func(c corev1.Container) bool {
			scripts, _ := in.configuration(w, &c)
			words := slices.Concat(c.Command, c.Args, []string{scripts})
			for _, env := range c.Env {
				words = append(words, env.Value)
			}
			return strings.Contains(strings.Join(words, " "), ref.name)
		})
	})
}

// allows reports whether a role in the input grants one of some verbs on an object by name, or with no name on all.
func (in *input) allows(kind kube.Kind, name string, verbs ...string) bool {
	covers := func(list []string, wanted ...string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return item == "*" || slices.Contains(wanted, item) })
	}
	return slices.ContainsFunc(in.rules, func(rule rbacv1.PolicyRule) bool {
		named := slices.Contains(rule.ResourceNames, name) || name == "" && len(rule.ResourceNames) == 0
		return named && covers(rule.APIGroups, kind.Group) && covers(rule.Resources, kind.Resource) && covers(rule.Verbs, verbs...)
	})
}

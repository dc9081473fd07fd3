// Package policy holds the settings of the policy file and answers questions about them.
// Package config reads and checks the file.
package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// Mode is how much unstick may do in a namespace.
type Mode string

// The modes, from least to most.
const (
	Off     Mode = "off"
	Observe Mode = "observe"
	Enforce Mode = "enforce"
)

// Modes lists the modes from least to most.
var Modes = []Mode{Off, Observe, Enforce}

// Response is what a policy wants done about a cause.
type Response string

// The responses.
const (
	Remedy  Response = "remedy"
	Explain Response = "explain"
	Ignore  Response = "ignore"
)

// Policy is the policy file, with every default filled in. The doc tags describe the keys to editors.
type Policy struct {
	Mode             Mode        `yaml:"mode" doc:"The mode of a namespace that has no unstick/mode label."`
	MaxMode          Mode        `yaml:"maxMode" doc:"The stop switch: caps every label, override and scan --apply."`
	SystemNamespaces []Glob      `yaml:"systemNamespaces" doc:"Namespaces that are off unless a label or an override says otherwise."`
	Causes           Causes      `yaml:"causes" doc:"The grace and the action of each cause."`
	Overrides        []Override  `yaml:"overrides" doc:"Other settings for some namespaces or workloads. A later entry wins."`
	Sidecars         []Sidecar   `yaml:"sidecars" doc:"More containers that serve the work and never end by themselves."`
	Owners           []OwnerKind `yaml:"owners" doc:"More custom kinds that notice when their pod or Job fails."`
	Messages         []Message   `yaml:"messages" doc:"More message patterns. They are tried before the built-in ones."`
	Guards           Guards      `yaml:"guards" doc:"The limits on acting."`
	Piles            Piles       `yaml:"piles" doc:"Which Failed pods count as a pile, and how many stay."`
	Workers          Workers     `yaml:"workers" doc:"The pods of Airflow's Kubernetes executor."`
	Evidence         Evidence    `yaml:"evidence" doc:"What is saved on the owner before pods are removed."`
	Airflow          []Airflow   `yaml:"airflow" doc:"Connections to Airflow's REST API, one for a namespace."`
	History          History     `yaml:"history" doc:"How long episodes are kept."`
	Notify           Notify      `yaml:"notify" doc:"Who is told of episodes."`

	standIn bool `yaml:"-"`
}

// SetStandIn marks the defaults as taking the place of a policy that could never be read.
func SetStandIn(p *Policy) { p.standIn = true }

// IsStandIn reports whether the settings that were meant are unknown.
func IsStandIn(p *Policy) bool { return p.standIn }

// Causes holds settings by the name of their cause.
type Causes map[finding.Cause]CauseSettings

// CauseSettings tunes one cause. What is left out keeps its earlier value.
type CauseSettings struct {
	Grace         *Duration `yaml:"grace,omitempty" doc:"How long the cause must hold before the finding is stuck."`
	Action        Response  `yaml:"action,omitempty" doc:"Whether to act, only to report, or to say nothing."`
	UploadGrace   *Duration `yaml:"uploadGrace,omitempty" doc:"The grace while a sidecar may still be uploading."`
	PatchTemplate *bool     `yaml:"patchTemplate,omitempty" doc:"Allows the init containers of a template to be reordered."`
	// ExplainIsSet means that the file itself says explain, as opposed to the default.
	ExplainIsSet bool `yaml:"-" json:"-"`
}

// Known is a cause that a policy may name.
type Known struct {
	Name finding.Cause
	// Defaults has a value for each setting that the cause takes.
	Defaults CauseSettings
	// FromMessage means that a message pattern can show the cause.
	FromMessage bool
}

// Override applies to what matches both its namespaces and its selector.
type Override struct {
	Namespaces []Glob   `yaml:"namespaces,omitempty" doc:"Names of namespaces, in which * stands for any text."`
	Selector   Selector `yaml:"selector,omitempty" doc:"A label selector as kubectl takes it, matched against the labels of the stuck object and its owners together."`
	Mode       Mode     `yaml:"mode,omitempty" doc:"The mode of these namespaces where they have no label. Not with a selector."`
	Causes     Causes   `yaml:"causes,omitempty" doc:"The settings that differ."`
}

// Role is what a sidecar does for the work beside it.
type Role string

// The roles.
const (
	// Helper can be stopped as soon as the work has ended.
	Helper Role = "helper"
	// Uploader may still be sending the work's output after it has ended.
	Uploader Role = "uploader"
	// DatabaseProxy is the only way to a database.
	DatabaseProxy Role = "database-proxy"
	// MeshProxy carries all of the pod's traffic once that is captured.
	MeshProxy Role = "mesh-proxy"
)

// Sidecar matches a container by its name or by its image.
type Sidecar struct {
	Name  Glob   `yaml:"name,omitempty" doc:"The container's name, in which * stands for any text."`
	Image string `yaml:"image,omitempty" doc:"The end of the image's path, without a tag."`
	Role  Role   `yaml:"role,omitempty" doc:"What the sidecar does. The default is helper."`
}

// OwnerKind is a custom kind that runs pods or Jobs to completion.
type OwnerKind struct {
	APIVersion string `yaml:"apiVersion" doc:"Group and version, as in an ownerReference."`
	Kind       string `yaml:"kind" doc:"The kind, as in an ownerReference."`
	Resource   string `yaml:"resource,omitempty" doc:"The plural in the API's paths. The default is guessed from the kind."`
}

// Message says what a message from Kubernetes means.
type Message struct {
	Cause   finding.Cause `yaml:"cause" doc:"The cause that the message shows."`
	Match   Regexp        `yaml:"match" doc:"A regular expression in RE2 syntax, searched for in the message."`
	Summary string        `yaml:"summary,omitempty" doc:"What is wrong. ${name} stands for a named group of the match."`
	Fix     string        `yaml:"fix,omitempty" doc:"How to fix it."`
}

// Guards are the limits on acting.
type Guards struct {
	Budget           Budget      `yaml:"budget" doc:"How many destructive actions a namespace may see."`
	ClusterBudget    Budget      `yaml:"clusterBudget" doc:"How many destructive actions all namespaces together may see."`
	SharedCause      SharedCause `yaml:"sharedCause" doc:"When many failures count as one outage."`
	ComplaintWithin  Duration    `yaml:"complaintWithin" doc:"How recent Kubernetes' last failed attempt must be for a remedy to be applied."`
	DeletesPerSecond int         `yaml:"deletesPerSecond" doc:"How many Failed pods one replica deletes in a second."`
}

// Budget is a number of actions in a sliding window.
type Budget struct {
	Actions int      `yaml:"actions" doc:"The most actions in one window."`
	Window  Duration `yaml:"window" doc:"The length of the window."`
}

// SharedCause holds remedies back during an outage.
type SharedCause struct {
	Workloads int      `yaml:"workloads" doc:"How many workloads that fail alike are an outage."`
	Hold      Duration `yaml:"hold" doc:"How long a workload in an outage is stuck before its remedy is applied."`
}

// Piles says which Failed pods may be deleted.
type Piles struct {
	Keep      int  `yaml:"keep" doc:"How many of a workload's newest Failed pods stay."`
	Ownerless bool `yaml:"ownerless" doc:"Also deletes Failed pods that have no owner. By default they are only reported."`
	Engines   bool `yaml:"engines" doc:"Also counts and deletes the Failed pods of workflow engines."`
}

// Workers tunes the handling of Airflow's worker pods.
type Workers struct {
	MaxGrace    Duration `yaml:"maxGrace" doc:"The longest grace of an Airflow worker that has not started."`
	DeleteAfter Duration `yaml:"deleteAfter" doc:"How long a worker that unstick failed stays for Airflow to see."`
}

// Evidence says what is saved besides exit codes and termination messages.
type Evidence struct {
	LogLines int `yaml:"logLines" doc:"How many of a failed container's last log lines to save. Logs may hold secrets."`
}

// Airflow is a connection to the Airflow whose workers run in one namespace.
type Airflow struct {
	Namespace       string   `yaml:"namespace" doc:"Where the worker pods run."`
	URL             string   `yaml:"url" doc:"The base URL of the API server or web server."`
	Executor        Executor `yaml:"executor,omitempty" doc:"Airflow's default executor. Without it, only tasks that name a Kubernetes executor are judged."`
	KubernetesQueue string   `yaml:"kubernetesQueue,omitempty" doc:"The queue that a hybrid executor sends to Kubernetes. The default is kubernetes."`
	CredentialsFile string   `yaml:"credentialsFile" doc:"A file that holds username:password, or a bearer token."`
	CAFile          string   `yaml:"caFile,omitempty" doc:"PEM certificates to trust for the URL."`
	Version         int      `yaml:"version,omitempty" doc:"Airflow's major version, 2 or 3. By default it is asked."`
	Timeout         Duration `yaml:"timeout,omitempty" doc:"The limit for one request. The default is 5s."`
	Selector        Selector `yaml:"selector,omitempty" doc:"Picks this Airflow's workers where several share the namespace."`
}

// Executor is what runs a task that names no executor of its own.
type Executor string

// The executors.
const (
	KubernetesExecutor Executor = "kubernetes"
	// HybridExecutor runs the tasks of one queue on Kubernetes.
	HybridExecutor Executor = "hybrid"
	OtherExecutor  Executor = "other"
)

// Defaults returns the policy that an empty file gives, but for the causes, which have their own table.
func Defaults() *Policy {
	return &Policy{
		Mode:    Observe,
		MaxMode: Enforce,
		SystemNamespaces: []Glob{
			"kube-*", "knative-*", "istio-system", "openshift", "openshift-*", "gke-*", "gmp-system",
			"calico-system", "tigera-operator", "cattle-*",
		},
		Causes: Causes{},
		Guards: Guards{
			Budget:           Budget{Actions: 50, Window: Duration(10 * time.Minute)},
			ClusterBudget:    Budget{Actions: 100, Window: Duration(10 * time.Minute)},
			SharedCause:      SharedCause{Workloads: 5, Hold: Duration(time.Hour)},
			ComplaintWithin:  Duration(10 * time.Minute),
			DeletesPerSecond: 300,
		},
		Piles:   Piles{Keep: 3},
		Workers: Workers{MaxGrace: Duration(3 * time.Minute), DeleteAfter: Duration(10 * time.Minute)},
		History: defaultHistory(),
		Notify:  defaultNotify(),
	}
}

// Lower returns the mode that allows less.
func Lower(a, b Mode) Mode {
	return Modes[min(slices.Index(Modes, a), slices.Index(Modes, b))]
}

// DefaultMode returns the mode of a namespace that has no label, before maxMode.
func DefaultMode(p *Policy, namespace string) Mode {
	mode := p.Mode
	if matchesAny(p.SystemNamespaces, namespace) {
		mode = Off
	}
	for _, override := range p.Overrides {
		if override.covers(namespace) {
			mode = cmp.Or(override.Mode, mode)
		}
	}
	return mode
}

// For returns the settings of a cause for an object with these labels.
func For(p *Policy, cause finding.Cause, namespace string, labels map[string]string) CauseSettings {
	settings := p.Causes[cause]
	for _, override := range p.Overrides {
		if override.covers(namespace) && override.Selector.Matches(labels) {
			settings = Merge(settings, override.Causes[cause])
		}
	}
	return settings
}

// Merge returns base with whatever over sets.
func Merge(base, over CauseSettings) CauseSettings {
	return CauseSettings{
		Grace:         cmp.Or(over.Grace, base.Grace),
		Action:        cmp.Or(over.Action, base.Action),
		ExplainIsSet:  over.Action == Explain || over.Action == "" && base.ExplainIsSet,
		UploadGrace:   cmp.Or(over.UploadGrace, base.UploadGrace),
		PatchTemplate: cmp.Or(over.PatchTemplate, base.PatchTemplate),
	}
}

func (o *Override) covers(namespace string) bool {
	return len(o.Namespaces) == 0 || matchesAny(o.Namespaces, namespace)
}

func matchesAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Matches(name) })
}

package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/policy"
)

// choices holds the values that each enumerated type allows.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[policy.Mode]():     words(policy.Modes...),
	reflect.TypeFor[policy.Response](): words(policy.Remedy, policy.Explain, policy.Ignore),
	reflect.TypeFor[policy.Role]():     words(policy.Helper, policy.Uploader, policy.DatabaseProxy, policy.MeshProxy),
	reflect.TypeFor[policy.Executor](): words(policy.KubernetesExecutor, policy.HybridExecutor, policy.OtherExecutor),
}

func words[T ~string](values ...T) []string {
	var list []string
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}

// causeNames lists the causes, or only those that a message can show.
func causeNames(known []policy.Known, fromMessage bool) []string {
	var names []string
	for _, cause := range known {
		if cause.FromMessage || !fromMessage {
			names = append(names, string(cause.Name))
		}
	}
	return names
}

// check finds the mistakes that a value's type does not show.
func (d *decoder) check(p *policy.Policy, known []policy.Known) {
	d.checkCauses("causes", p.Causes, known)
	d.checkLimits(p)
	for i, override := range p.Overrides {
		at := fmt.Sprintf("overrides[%d]", i)
		d.checkCauses(at+".causes", override.Causes, known)
		d.require(len(override.Namespaces) > 0 || d.lines[at+".selector"] != 0, at, "needs namespaces, a selector, or both")
		d.require(override.Mode == "" || d.lines[at+".selector"] == 0, at+".mode", "is a namespace's, and cannot go with a selector")
	}
	for i, sidecar := range p.Sidecars {
		at := fmt.Sprintf("sidecars[%d]", i)
		d.require(d.lines[at+".name"] != 0 || sidecar.Image != "", at, "needs a name, an image, or both")
		d.require(sidecar.Name == "" || strings.Trim(string(sidecar.Name), "*") != "", at+".name", "would make every container a sidecar")
		d.require(!strings.ContainsAny(sidecar.Image[strings.LastIndexByte(sidecar.Image, '/')+1:], ":@"), at+".image", "must not have a tag or a digest")
	}
	for i, owner := range p.Owners {
		at := fmt.Sprintf("owners[%d]", i)
		group, version, _ := strings.Cut(owner.APIVersion, "/")
		d.require(strings.Contains(group, ".") && version != "", at+".apiVersion", "must be a custom resource's group and version, such as example.com/v1")
		d.require(owner.Kind != "", at+".kind", "is required")
		d.require(owner.Resource == "" || isName(owner.Resource), at+".resource", "must be a lower-case plural, such as widgets")
	}
	for i, message := range p.Messages {
		at, names := fmt.Sprintf("messages[%d]", i), causeNames(known, true)
		d.require(slices.Contains(names, string(message.Cause)), at+".cause", "must be one of "+strings.Join(names, ", "))
		d.require(message.Match.Compiled != nil, at+".match", "is required")
		d.require(message.Match.Compiled == nil || !message.Match.Compiled.MatchString(""), at+".match", "would match every message")
	}
	d.checkAirflow(p.Airflow)
	d.checkNotify(&p.Notify)
}

func (d *decoder) require(holds bool, path, otherwise string) {
	if !holds {
		d.fail(path, "%s", otherwise)
	}
}

func (d *decoder) checkCauses(path string, causes policy.Causes, known []policy.Known) {
	for name, cause := range causes {
		at := path + "." + string(name)
		i := slices.IndexFunc(known, func(k policy.Known) bool { return k.Name == name })
		if i < 0 {
			d.fail(at, "unknown cause; %s", suggest(string(name), causeNames(known, false)))
			continue
		}
		d.require(cause.UploadGrace == nil || known[i].Defaults.UploadGrace != nil, at+".uploadGrace", "is not a setting of this cause")
		d.require(cause.PatchTemplate == nil || known[i].Defaults.PatchTemplate != nil, at+".patchTemplate", "is not a setting of this cause")
	}
}

func (d *decoder) checkLimits(p *policy.Policy) {
	between := func(path string, value, least, most int) {
		d.require(least <= value && value <= most, path, fmt.Sprintf("must be from %d to %d", least, most))
	}
	// The reservations of one window must fit in an annotation.
	between("guards.budget.actions", p.Guards.Budget.Actions, 0, 2000)
	between("guards.clusterBudget.actions", p.Guards.ClusterBudget.Actions, 0, 2000)
	between("guards.sharedCause.workloads", p.Guards.SharedCause.Workloads, 2, 1_000_000)
	between("guards.deletesPerSecond", p.Guards.DeletesPerSecond, 1, 500)
	between("piles.keep", p.Piles.Keep, 0, 1_000_000)
	between("history.episodes", p.History.Episodes, 0, 10_000)
	between("evidence.logLines", p.Evidence.LogLines, 0, 200)
	d.require(p.Guards.Budget.Window >= policy.Duration(time.Second), "guards.budget.window", "must be at least 1s")
	d.require(p.Guards.ClusterBudget.Window >= policy.Duration(time.Second), "guards.clusterBudget.window", "must be at least 1s")
	d.require(p.Guards.ComplaintWithin >= policy.Duration(time.Second), "guards.complaintWithin", "must be at least 1s")
}

func (d *decoder) checkAirflow(connections []policy.Airflow) {
	for i, conn := range connections {
		at := fmt.Sprintf("airflow[%d]", i)
		d.require(isName(conn.Namespace), at+".namespace", "must be the name of a namespace")
		d.require(!slices.ContainsFunc(connections[:i], func(other policy.Airflow) bool { return other.Namespace == conn.Namespace }),
			at+".namespace", "already has a connection")
		d.checkURL(at+".url", conn.URL, "must not hold credentials; put them in credentialsFile")
		d.require(conn.CredentialsFile != "", at+".credentialsFile", "is required")
		d.require(conn.Version == 0 || conn.Version == 2 || conn.Version == 3, at+".version", "must be 2 or 3")
	}
}

func (d *decoder) checkNotify(notify *policy.Notify) {
	taken := slices.Clone(policy.OwnAlertLabels)
	for i, key := range notify.Labels {
		at, name := fmt.Sprintf("notify.labels[%d]", i), policy.AlertLabel(key)
		d.require(len(validation.IsQualifiedName(key)) == 0, at, "must be the key of a label, such as team or example.com/owner")
		d.require(!strings.HasPrefix(key, "unstick/"), at, "must not be one of unstick's own labels")
		d.require(!slices.Contains(taken, name), at, "would give alerts a second label named "+name)
		taken = append(taken, name)
	}
	if raw := notify.Alertmanager.URL; raw != "" {
		d.checkURL("notify.alertmanager.url", raw, "must not hold credentials")
	}
	d.require(notify.Alertmanager.Expiry >= policy.Duration(time.Minute), "notify.alertmanager.expiry", "must be at least 1m")
	d.require(!strings.Contains(notify.Slack.URLFile, "://"), "notify.slack.urlFile", "must be the path of a file that holds the URL, which is a secret")
}

func (d *decoder) checkURL(path, raw, ifCredentials string) {
	switch address, valid := httpclient.ParseURL(raw); {
	case !valid || address.RawQuery != "" || address.Fragment != "":
		d.fail(path, "must be an http or https URL, without a query")
	case address.User != nil:
		d.fail(path, "%s", ifCredentials)
	}
}

func isName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

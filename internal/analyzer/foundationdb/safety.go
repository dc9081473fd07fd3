package foundationdb

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// skipReason returns the first reason why the claim may still be needed. The operator also asks the live
// database before it deletes, and may be holding back on purpose; this is as near as objects can show.
func (o *orphans) skipReason(group *processGroup) string {
	health := o.db.Status.Health
	laterField := o.db.laterOperatorField()
	foreign := slices.IndexFunc(o.objects(), func(obj kube.Object) bool { return !o.db.owns(obj) })
	mounter := slices.IndexFunc(o.pods, o.mountsClaim)
	switch {
	case group.ExclusionSkipped:
		return "the exclusion was skipped, so the data was never drained"
	case o.db.Spec.Skip:
		return "the cluster has spec.skip set"
	case slices.Contains(o.db.Spec.Buggify.BlockRemoval, o.id):
		return "spec.buggify.blockRemoval lists the process group"
	case laterField != "":
		return fmt.Sprintf("the status has %s, so the operator is later than v1.3.0 and would delete them if it were safe", laterField)
	case !health.Available:
		return "the database is not available"
	case !health.FullReplication:
		return "the database is not fully replicated"
	case !health.Healthy:
		return "the database is not healthy"
	case o.db.Status.NeedsNewCoordinators:
		return "the database needs new coordinators"
	case o.mayBeCoordinator(group):
		return "the connection string does not rule out that the process group is a coordinator"
	case len(o.claims) > 1 || len(o.services) > 1:
		return "more than one claim or Service has the process group's labels"
	case foreign >= 0:
		return fmt.Sprintf("%s is not owned by this cluster", facts.RefOf(o.objects()[foreign]))
	case mounter >= 0:
		return fmt.Sprintf("Pod %q mounts the claim", o.pods[mounter].Name)
	default:
		return ""
	}
}

// laterOperatorField returns a field of the status that no operator before v1.3.0 writes.
// Releases v1.3.0 to v1.9.0 write none, so they cannot be told from the earlier ones.
func (db *database) laterOperatorField() string {
	status := &db.Status
	switch {
	case status.DesiredProcessGroups != nil: // v1.10.0
		return "desiredProcessGroups"
	case status.ReconciledProcessGroups != nil: // v1.10.0
		return "reconciledProcessGroups"
	case status.MaintenanceModeInfo != nil: // v1.10.0
		return "maintenanceModeInfo"
	case slices.ContainsFunc(status.ProcessGroups, func(g processGroup) bool { return g.FaultDomain != "" }): // v1.18.0
		return "faultDomain"
	case status.LogServersPerDisk != nil: // v1.21.0
		return "logServersPerDisk"
	default:
		return ""
	}
}

// mayBeCoordinator reads a connection string, "name:id@10.0.0.1:4500:tls,pod.cluster.ns.svc.cluster.local:4501".
func (o *orphans) mayBeCoordinator(group *processGroup) bool {
	if o.db.Status.ConnectionString == "" {
		return false
	}
	_, coordinators, _ := strings.Cut(o.db.Status.ConnectionString, "@")
	for coordinator := range strings.SplitSeq(coordinators, ",") {
		address := strings.TrimSuffix(strings.TrimSuffix(coordinator, "(fromHostname)"), ":tls")
		host, _, err := net.SplitHostPort(address)
		if err != nil || o.mayHaveHost(group, host) {
			return true
		}
	}
	return false
}

func (o *orphans) mayHaveHost(group *processGroup, host string) bool {
	ip := net.ParseIP(host)
	if ip == nil {
		pod, _, _ := strings.Cut(host, ".")
		return o.isPodName(pod) || strings.HasSuffix(pod, "-"+strings.ReplaceAll(o.id, "_", "-"))
	}
	return len(group.Addresses) == 0 ||
		slices.ContainsFunc(group.Addresses, func(address string) bool { return ip.Equal(net.ParseIP(address)) })
}

package foundationdb

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// database is the part of a FoundationDBCluster that matters here.
type database struct {
	object *unstructured.Unstructured

	Spec struct {
		Skip   bool `json:"skip"`
		Labels struct {
			MatchLabels          map[string]string `json:"matchLabels"`
			ProcessGroupIDLabels []string          `json:"processGroupIDLabels"`
		} `json:"labels"`
		Buggify struct {
			BlockRemoval []string `json:"blockRemoval"`
		} `json:"buggify"`
	} `json:"spec"`
	Status struct {
		Health struct {
			Available       bool `json:"available"`
			Healthy         bool `json:"healthy"`
			FullReplication bool `json:"fullReplication"`
		} `json:"health"`
		ProcessGroups        []processGroup `json:"processGroups"`
		ConnectionString     string         `json:"connectionString"`
		NeedsNewCoordinators bool           `json:"needsNewCoordinators"`

		// Only whether these are present matters.
		DesiredProcessGroups    *int      `json:"desiredProcessGroups"`
		ReconciledProcessGroups *int      `json:"reconciledProcessGroups"`
		MaintenanceModeInfo     *struct{} `json:"maintenanceModeInfo"`
		LogServersPerDisk       []int     `json:"logServersPerDisk"`
	} `json:"status"`
}

type processGroup struct {
	ID               string       `json:"processGroupID"`
	RemovedAt        *metav1.Time `json:"removalTimestamp"`
	ExcludedAt       *metav1.Time `json:"exclusionTimestamp"`
	ExclusionSkipped bool         `json:"exclusionSkipped"`
	Addresses        []string     `json:"addresses"`
	FaultDomain      string       `json:"faultDomain"`
}

// released reports whether the operator has stopped making the group's pod, claim and Service.
func (g *processGroup) released() bool {
	return g.RemovedAt != nil && (g.ExcludedAt != nil || g.ExclusionSkipped)
}

// releasedAt is for a group that is released.
func (g *processGroup) releasedAt() time.Time {
	if g.ExcludedAt == nil {
		return g.RemovedAt.Time
	}
	return facts.Latest(g.RemovedAt.Time, g.ExcludedAt.Time)
}

func readDatabase(obj *unstructured.Unstructured) (*database, error) {
	db := &database{object: obj}
	data, err := obj.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, db)
	}
	if err != nil {
		return nil, fmt.Errorf("FoundationDBCluster %q: %w", obj.GetName(), err)
	}
	return db, nil
}

// groupOf returns the process group that an object's labels put it in, by the cluster's own settings.
func (db *database) groupOf(obj kube.Object) string {
	match, idLabel := db.Spec.Labels.MatchLabels, "foundationdb.org/fdb-process-group-id"
	if len(match) == 0 {
		match = map[string]string{"foundationdb.org/fdb-cluster-name": db.object.GetName()}
	}
	if own := db.Spec.Labels.ProcessGroupIDLabels; len(own) > 0 {
		idLabel = own[0]
	}
	if !labels.SelectorFromValidatedSet(match).Matches(labels.Set(obj.GetLabels())) {
		return ""
	}
	return obj.GetLabels()[idLabel]
}

func (db *database) group(id string) *processGroup {
	if i := slices.IndexFunc(db.Status.ProcessGroups, func(g processGroup) bool { return g.ID == id }); i >= 0 {
		return &db.Status.ProcessGroups[i]
	}
	return nil
}

func (db *database) owns(obj kube.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == db.object.GetUID() })
}

package messages

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	noneOf     = `0/9 nodes are available: `
	preemption = `. no new claims to deallocate, preemption: 0/9 nodes are available: 8 Preemption is not helpful for scheduling, 1 Insufficient memory.`
	claim      = `PersistentVolumeClaim "data"`
)

var scheduleExamples = []example{
	{noneOf + `persistentvolumeclaim "data" not found. not found`, ClaimMissing, claim + ", which does not exist", claim, 0},
	{noneOf + `9 persistentvolumeclaim "data" not found` + preemption, ClaimMissing, claim, claim, 0},
	{`persistentvolumeclaim "timeout" not found`, ClaimMissing, `"timeout"`, `PersistentVolumeClaim "timeout"`, 0},
	{`running PreFilter plugin "VolumeBinding": persistentvolumeclaim "data" not found`, ClaimMissing, claim, claim, 0},
	{noneOf + `persistentvolumeclaim "data" is being deleted. not found`, Unschedulable, "being deleted", claim, 0},
	{noneOf + `waiting for ephemeral volume controller to create the persistentvolumeclaim "load-data". not found`, Unschedulable, "ephemeral", "", transient},
	{noneOf + `persistentvolumeclaim "data" bound to non-existent persistentvolume "pv-1"`, Unschedulable, "lost its volume", claim, 0},
	{noneOf + `pod has unbound immediate PersistentVolumeClaims. not found`, Unschedulable, "not bound", "", transient},
	{`running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded`, Unschedulable, "provisioned", "", transient},
	{`no nodes available to schedule pods`, Unschedulable, "no nodes", "", transient},
	{`Scheduling is blocked due to non-empty scheduling gates`, Unschedulable, "gate", "", transient},

	{`1/1 tasks in gang unschedulable: pod group is not ready, 1 Pending, 1 minAvailable; Pending: 1 Undetermined`, Unschedulable, "whole group", "", transient},
	{`Pod batch/load-0 can possibly be assigned to n1, once minAvailable is satisfied`, Unschedulable, "whole group", "", transient},
	{noneOf + `pre-filter pod load-0 cannot find enough sibling pods, current pods number: 2, minMember of group: 3` + preemption, Unschedulable, "whole group", "", transient},
	{`queue resource quota insufficient: insufficient cpu`, Unschedulable, "queue", "", transient},
	{`batch/load-0 is queued and waiting for allocation`, Unschedulable, "queue", "", transient},
	{`0/1 nodes are unavailable: 1 Insufficient cpu.`, Unschedulable, "too little free cpu on 1 node", "", transient},
	{noneOf + `request gpu: device class gpu.nvidia.com does not exist` + preemption, Unschedulable, `DeviceClass "gpu.nvidia.com"`, `DeviceClass "gpu.nvidia.com"`, 0},
	{noneOf + `could not find ResourceClaim "batch/gpu"` + preemption, Unschedulable, "ResourceClaim", "", transient},
	{`a new complaint`, Unschedulable, "cannot be scheduled: a new complaint", "", transient},

	{
		noneOf + `1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 8 Insufficient nvidia.com/gpu` + preemption, Unschedulable,
		"no node can take the pod: too little free nvidia.com/gpu on 8 nodes, the untolerated taint node-role.kubernetes.io/control-plane on 1 node", "", transient,
	},
	{noneOf + `9 node(s) didn't match Pod's node affinity/selector` + preemption, Unschedulable, "node selector or affinity on 9 nodes", "", 0},
	{noneOf + `4 node(s) had taint {team: a}, that the pod didn't tolerate, 5 node(s) are odd.`, Unschedulable, `"node(s) are odd" on 5 nodes, the untolerated taint team on 4 nodes`, "", transient},
	{noneOf + `1 Insufficient a, 1 Insufficient b, 1 Insufficient c, 1 Insufficient d, 5 Insufficient e.`, Unschedulable, "c on 1 node, and 1 more reason", "", transient},
}

func TestTheSchedulersReasonsAreSaidInPlainWords(t *testing.T) {
	hit := map[*row]bool{}
	for _, tt := range []struct {
		reason, want string
		transient    bool
	}{
		{"Too many pods", "no room for more pods", true},
		{"Insufficient ephemeral-storage", "too little free ephemeral-storage", true},
		{"node(s) had untolerated taint {node.kubernetes.io/not-ready: }", "the temporary taint node.kubernetes.io/not-ready", true},
		{"node(s) had untolerated taint {node.cilium.io/agent-not-ready: true}", "the temporary taint node.cilium.io/agent-not-ready", true},
		{"node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }", "too little disk space (ephemeral-storage)", true},
		{"node(s) had untolerated taint {gpu: true}", "the untolerated taint gpu", false},
		{"node(s) had untolerated taint(s)", "an untolerated taint", true},
		{"node(s) were unschedulable", "a cordon or a fault", true},
		{"node(s) had volume node affinity conflict", "no access to the pod's volume", false},
		{"node(s) didn't match node selector", "no match for the pod's node selector or affinity", false},
		{"node(s) didn't satisfy plugin(s) [NodeAffinity]", "a refusal by NodeAffinity", false},
		{"node(s) didn't satisfy existing pods anti-affinity rules", "a clash with pod anti-affinity", true},
		{"node(s) didn't match pod affinity rules", "none of the pods that it must run beside", false},
		{"node(s) didn't match pod topology spread constraints (missing required label)", "no label for the pod's topology spread", false},
		{"node(s) didn't match pod topology spread constraints", "a breach of the pod's topology spread", true},
		{"node(s) didn't have free ports for the requested pod ports", "the pod's host port in use", true},
		{"node(s) didn't find available persistent volumes to bind", "no storage for the pod's claim", false},
		{"node(s) exceed max volume count", "no free slot for a volume", true},
		{"node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode", "the pod's volume in use by another pod", true},
		{"node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)", "a claim that has lost its volume", false},
		{"cannot allocate all claims", "no free device for the pod's ResourceClaim", true},
	} {
		got := Read(Schedule, noneOf+"9 "+tt.reason+preemption, lab, nil)
		assert.Equal(t, "no node can take the pod: "+tt.want+" on 9 nodes", got.Summary)
		assert.Equal(t, Unschedulable, got.Cause, tt.reason)
		assert.Equal(t, tt.transient, got.Transient, tt.reason)
		_, r := readReason(normalize(tt.reason, nil), captures{})
		hit[r] = true
	}
	for i := range nodeReasons {
		assert.True(t, hit[&nodeReasons[i]], "no case for %q", nodeReasons[i].summary)
	}
}

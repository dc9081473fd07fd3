package kube

// Need declares what an analyzer needs of one kind. The event filter, the watches, the trimming
// of objects, the content of recordings and the test of the roles all follow from it.
type Need struct {
	Kind Kind
	// Info describes a kind that is not built in.
	Info KindInfo

	// Fields names what is read and would otherwise be dropped, by JSON path with no list indexes,
	// as in "spec.containers.image". Of a built-in kind, the large fields are dropped (see Registry.Trim)
	// and, from recordings, those that may be secret. Of any other kind, a recording has only the
	// metadata and these fields.
	Fields []string
	// Annotations are those that are read. A recording has no others.
	Annotations []string

	// Verbs are the RBAC verbs that the analyzer uses. A kind that is listed is also recorded.
	Verbs []string
	// Optional means that an installation may lack the right, as only a component grants it.
	Optional bool

	// Reported means that findings are about objects of this kind, so that explain takes it. WakeOn implies it.
	Reported bool
	// WakeOn is the changes that lead to a reconcile. Without any, only a sweep evaluates the kind.
	WakeOn Trigger
}

// Trigger is a set of the changes that can wake an analyzer.
type Trigger uint8

// The changes that can wake an analyzer.
const (
	// OnWarning is a Warning Event about the object.
	OnWarning Trigger = 1 << iota
	// OnChange is the object's creation or update. It takes a watch, and so the verb.
	OnChange
	// OnPodDeleted is the deletion of a pod that the object owns.
	OnPodDeleted
)

// Under returns the paths of fields below a parent.
func Under(parent string, fields ...string) []string {
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = parent + "." + field
	}
	return paths
}

// ContainerFields returns the paths of fields in a pod's containers and init containers.
func ContainerFields(fields ...string) []string {
	return append(Under("spec.containers", fields...), Under("spec.initContainers", fields...)...)
}

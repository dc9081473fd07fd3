package manifests

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/json"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// root is the checkout.
const root = "../.."

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return data
}

// upstream returns the path of one of Knative's own files, which are no part of the checkout.
func upstream(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("UNSTICK_SHARED")
	path := filepath.Join(dir, "knative", name)
	if _, err := os.Stat(path); dir == "" || err != nil {
		t.Skipf("needs Knative's %s in $UNSTICK_SHARED/knative", name)
	}
	return path
}

// overlays lists the directories below config/ that kubectl can apply. Components and the
// pieces of an enrolment are rendered through the examples.
func overlays(t *testing.T) []string {
	t.Helper()
	var found []string
	for _, pattern := range []string{"*/kustomization.yaml", "examples/*/kustomization.yaml"} {
		files, err := fs.Glob(os.DirFS(filepath.Join(root, "config")), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			found = append(found, filepath.Dir(file))
		}
	}
	// The alert rules are for Prometheus, and are tested with it.
	return slices.DeleteFunc(found, func(dir string) bool { return dir == "alerts" })
}

func shipped(overlay string) string { return filepath.Join(root, "config", overlay) }

// userOverlay writes the overlay that a user would, on one directory of config/, and returns its path.
func userOverlay(t *testing.T, namespace, resource string, components ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	config, err := filepath.Abs(shipped(""))
	require.NoError(t, err)
	// kustomize takes no absolute paths.
	config, err = filepath.Rel(dir, config)
	require.NoError(t, err)

	overlay := types.Kustomization{Namespace: namespace, Resources: []string{filepath.Join(config, resource)}}
	for _, name := range components {
		overlay.Components = append(overlay.Components, filepath.Join(config, "components", name))
	}
	data, err := yaml.Marshal(overlay)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), data, 0o600))
	return dir
}

func render(t *testing.T, dir string) resmap.ResMap {
	t.Helper()
	rendered, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	require.NoError(t, err)
	return rendered
}

// all decodes the objects of one kind, and fails on any field that T does not have.
func all[T any](t *testing.T, rendered resmap.ResMap, kind string) []T {
	t.Helper()
	var objects []T
	for _, resource := range rendered.Resources() {
		if resource.GetKind() != kind {
			continue
		}
		data, err := resource.MarshalJSON()
		require.NoError(t, err)
		var object T
		require.NoError(t, decodeStrictly(data, &object), "%s %s", kind, resource.GetName())
		objects = append(objects, object)
	}
	return objects
}

func only[T any](t *testing.T, rendered resmap.ResMap, kind string) T {
	t.Helper()
	objects := all[T](t, rendered, kind)
	require.Len(t, objects, 1, kind)
	return objects[0]
}

// decodeStrictly also minds letter case, as the API server does and encoding/json does not.
func decodeStrictly(data []byte, into any) error {
	unknown, err := json.UnmarshalStrict(data, into)
	return errors.Join(append(unknown, err)...)
}

package manifests

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/kube"
)

// definition is the part of a CustomResourceDefinition that unstick uses.
type definition struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind       string   `json:"kind"`
			ListKind   string   `json:"listKind"`
			Plural     string   `json:"plural"`
			Singular   string   `json:"singular"`
			ShortNames []string `json:"shortNames"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Served  bool   `json:"served"`
			Storage bool   `json:"storage"`
			Columns []struct {
				Name     string `json:"name"`
				Type     string `json:"type"`
				JSONPath string `json:"jsonPath"`
				Priority int    `json:"priority"`
			} `json:"additionalPrinterColumns"`
			Schema struct {
				Root openAPISchema `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

type openAPISchema struct {
	Type        string                   `json:"type"`
	Format      string                   `json:"format"`
	Description string                   `json:"description"`
	Enum        []string                 `json:"enum"`
	Required    []string                 `json:"required"`
	MaxItems    int                      `json:"maxItems"`
	Items       *openAPISchema           `json:"items"`
	Properties  map[string]openAPISchema `json:"properties"`
	Values      *openAPISchema           `json:"additionalProperties"`
}

// fieldTypes adds the type of each leaf below a path.
func (s openAPISchema) fieldTypes(into map[string]string, path string) {
	switch {
	case s.Items != nil:
		s.Items.fieldTypes(into, path+"[]")
	case s.Values != nil:
		s.Values.fieldTypes(into, path+"{}")
	case s.Type == "object":
		for name, property := range s.Properties {
			property.fieldTypes(into, path+"."+name)
		}
	case s.Format == "date-time":
		into[path] = "date"
	default:
		into[path] = s.Type
	}
}

func goFieldTypes(into map[string]string, path string, t reflect.Type) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		into[path] = "date"
	case kind == reflect.Pointer:
		goFieldTypes(into, path, t.Elem())
	case kind == reflect.Slice:
		goFieldTypes(into, path+"[]", t.Elem())
	case kind == reflect.Map:
		goFieldTypes(into, path+"{}", t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			goFieldTypes(into, path+"."+name, field.Type)
		}
	default:
		into[path] = map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer"}[kind]
	}
}

// The API server silently drops a field that the schema lacks.
func TestTheSchemaOfEpisodesHasEveryField(t *testing.T) {
	spec := only[definition](t, render(t, shipped("base")), "CustomResourceDefinition").Spec
	require.Len(t, spec.Versions, 1)
	version := spec.Versions[0]
	served := kube.Kind{Group: spec.Group, Version: version.Name, Name: spec.Names.Kind, Resource: spec.Names.Plural}
	assert.Equal(t, kube.Episodes, served)

	want, got := map[string]string{".apiVersion": "string", ".kind": "string"}, map[string]string{}
	goFieldTypes(want, ".spec", reflect.TypeFor[episode.Spec]())
	goFieldTypes(want, ".status", reflect.TypeFor[episode.Status]())
	version.Schema.Root.fieldTypes(got, "")
	assert.Equal(t, want, got)
	for _, column := range version.Columns {
		assert.Equal(t, want[column.JSONPath], column.Type, column.Name)
	}
}

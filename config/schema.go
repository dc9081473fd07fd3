package config

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

// schema is the part of JSON Schema that describes a policy.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Additional  *bool              `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"$defs,omitempty"`
}

// Schema returns the JSON Schema of the policy file, for editors.
func Schema() ([]byte, error) {
	root := schemaOf(reflect.TypeFor[policy.Policy](), false)
	root.Dialect, root.Title = "https://json-schema.org/draft/2020-12/schema", "unstick policy"
	causes := &schema{Type: "object", Properties: map[string]*schema{}, Additional: new(false)}
	for _, name := range causeNames(registry.PolicyDefaults(), false) {
		causes.Properties[name] = &schema{Ref: "#/$defs/cause"}
	}
	root.Definitions = map[string]*schema{"causes": causes, "cause": schemaOf(reflect.TypeFor[policy.CauseSettings](), false)}
	return json.MarshalIndent(root, "", "  ")
}

// schemaOf describes a type. The items of a list have no defaults, so their keys may be required.
func schemaOf(t reflect.Type, item bool) *schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), item)
	case t == reflect.TypeFor[policy.Duration]():
		return &schema{Type: "string", Pattern: `^(0|([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))+)$`}
	case t == reflect.TypeFor[finding.Cause]():
		return &schema{Type: "string", Enum: causeNames(registry.PolicyDefaults(), true)}
	case t == reflect.TypeFor[policy.Causes]():
		return &schema{Ref: "#/$defs/causes"}
	case t.Kind() == reflect.Bool:
		return &schema{Type: "boolean"}
	case t.Kind() == reflect.Int:
		return &schema{Type: "integer"}
	case isScalar(t):
		return &schema{Type: "string", Enum: choices[t]}
	case t.Kind() == reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem(), true)}
	}
	object := &schema{Type: "object", Properties: map[string]*schema{}, Additional: new(false)}
	for i, key := range keysOf(t) {
		field := t.Field(i)
		object.Properties[key] = schemaOf(field.Type, false)
		object.Properties[key].Description = field.Tag.Get("doc")
		if item && !strings.HasSuffix(field.Tag.Get("yaml"), ",omitempty") {
			object.Required = append(object.Required, key)
		}
	}
	return object
}

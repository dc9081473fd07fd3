package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Object is one object of a manifest. Its namespace is empty unless the manifest names one.
type Object struct {
	unstructured.Unstructured
	// File is the path as it was given, or Stdin.
	File string
	// Source is the template that Helm's "# Source:" comment names, if any.
	Source string

	document *document
	// at is the object's place in its document, if that is a List.
	at Path
}

// Line returns the line of a field in File, or else that of the nearest field above it that is written there.
// A field that comes from an anchor has the line on which its value is written. With no path it is the
// object's first line. It is not safe for concurrent use.
func (o *Object) Line(path ...string) int { return o.document.lineOf(o.at.Child(path...)) }

// Decode fills a typed object as the API server would: names are case-sensitive, and unknown fields are dropped.
func (o *Object) Decode(into any) *Error {
	encoded, err := json.Marshal(o.Object)
	if err == nil {
		err = utiljson.Unmarshal(encoded, into)
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) {
		return o.errorAt(nil, "a quantity in this object is not a number with a suffix such as m, Mi or G")
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return o.errorAt(nil, "a time, a quantity or base64 data in this object is not valid")
	}
	// After the JSON type comes the value itself.
	found, _, _ := strings.Cut(mismatch.Value, " ")
	message := fmt.Sprintf("%s must be %s, not %s", mismatch.Field, typeName(mismatch.Type), jsonNames[found])
	if mismatch.Type.Kind() == reflect.String && (found == "bool" || found == "number") {
		message += "; quote it"
	}
	return o.errorAt(pathAt(encoded, mismatch), message)
}

func (o *Object) errorAt(path Path, message string) *Error {
	return &Error{File: o.File, Line: o.Line(path...), Message: message}
}

var jsonNames = map[string]string{
	"bool": "a boolean", "number": "this number", "string": "a string", "array": "a list", "object": "a map",
}

func typeName(t reflect.Type) string {
	return cmp.Or(map[reflect.Kind]string{
		reflect.Bool: "a boolean", reflect.String: "a string", reflect.Slice: "a list",
		reflect.Int32: "an integer", reflect.Int64: "an integer",
	}[t.Kind()], "a map")
}

// pathAt finds the value that did not fit. The error's own path leaves out indexes and the keys of maps.
func pathAt(encoded []byte, mismatch *json.UnmarshalTypeError) Path {
	decoder := jsontext.NewDecoder(bytes.NewReader(encoded))
	for decoder.InputOffset() < mismatch.Offset {
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
	}
	named := strings.Split(mismatch.Field, ".")
	path := slices.Collect(decoder.StackPointer().Tokens())
	if !slices.Contains(path, named[len(named)-1]) {
		// A type that decodes itself, as a port does, counts the offset from its own start.
		return named
	}
	return path
}

// dropSecretValues keeps a Secret's keys. Nothing needs more, and what is not held cannot be printed.
func (o *Object) dropSecretValues() {
	if o.GetKind() != "Secret" || o.GetAPIVersion() != "v1" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		switch data := o.Object[field].(type) {
		case map[string]any:
			for key := range data {
				data[key] = ""
			}
		case nil:
		default:
			o.Object[field] = ""
		}
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/lazy"
)

// document is one YAML document or JSON value.
type document struct {
	file string
	// line is where text starts in the file.
	line   int
	text   []byte
	isJSON bool
	// root is parsed when a line is first asked for.
	root *yamlv3.Node
}

var (
	helmSource   = lazy.Regexp(`\A(?:(?:---.*|[ \t]*(?:#.*)?)\n)*?# Source: (.+)`)
	badSeparator = lazy.Regexp(`(?m)^---[ \t]*[^\s#]`)
)

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// readDocuments does what kubectl's decoder does, and counts lines: what starts with a brace is
// a stream of JSON values, unless the first or second of them turns out to be YAML.
func (r *reader) readDocuments(file string, content []byte) {
	if !utilyaml.IsJSONBuffer(content) {
		r.readYAML(file, 1, content)
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	for count, line := 0, 1; ; count++ {
		start := decoder.InputOffset()
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return
		case err != nil && count <= 1:
			r.readYAML(file, line, content[start:])
			return
		case err != nil:
			blank := len(content[start:]) - len(bytes.TrimLeft(content[start:], " \t\n"))
			r.fail(file, line+countLines(content[start:][:blank]), "the value that starts here is not valid JSON")
			return
		}
		text := content[start:decoder.InputOffset()]
		r.addDocument(&document{file: file, line: line, text: text, isJSON: true}, value)
		line += countLines(text)
	}
}

func (r *reader) readYAML(file string, line int, content []byte) {
	// The splitter loses a last line that has no end and just fills its buffer.
	content = append(slices.Clip(content), '\n')
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	for first := line; ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			if at := badSeparator().FindIndex(content); at != nil {
				line = first + countLines(content[:at[0]])
			}
			r.fail(file, line, "only a comment may follow --- on its line; the rest of the file was not read")
			return
		}
		d := &document{file: file, line: line, text: text}
		// Without a line before it, an error on the first line would have no number.
		if value, err := yaml.YAMLToJSON(append([]byte("\n"), text...)); err != nil {
			r.errors = append(r.errors, d.syntaxError(err))
		} else {
			r.addDocument(d, value)
		}
		line += countLines(text) + 1 // The separator is not part of the text.
	}
}

func (r *reader) addDocument(d *document, encoded []byte) {
	var value any
	if err := utiljson.Unmarshal(encoded, &value); err != nil {
		r.fail(d.file, d.lineOf(nil), "a number is out of range, or values are nested too deeply")
	} else if value != nil {
		r.addValue(d, nil, value)
	}
}

// addValue adds the object at a path in a document, or its items if it is a list.
func (r *reader) addValue(d *document, at Path, value any) {
	fields, ok := value.(map[string]any)
	if !ok {
		r.fail(d.file, d.lineOf(at), "this is not a Kubernetes object, which has apiVersion, kind and metadata")
		return
	}
	o := &Object{Unstructured: unstructured.Unstructured{Object: fields}, File: d.file, document: d, at: at}
	if source := helmSource().FindSubmatch(d.text); source != nil {
		o.Source = strings.TrimSpace(string(source[1]))
	}
	if err := o.validate(); err != nil {
		r.errors = append(r.errors, err)
		return
	}
	items, isList := fields["items"].([]any)
	if !isList && (fields["items"] != nil || o.GetKind() != "List") {
		o.dropSecretValues()
		r.objects = append(r.objects, o)
		return
	}
	for i, item := range items {
		// The API server leaves the kind out of the items of a PodList.
		if item, ok := item.(map[string]any); ok && item["kind"] == nil && item["apiVersion"] == nil {
			item["apiVersion"], item["kind"] = o.GetAPIVersion(), strings.TrimSuffix(o.GetKind(), "List")
		}
		r.addValue(d, at.Child("items").Index(i), item)
	}
}

package input

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/unstick/unstick/internal/kube"
)

// decoder reads objects that were edited by hand or written by another client. Kubernetes' own
// decoder silently skips a key in the wrong letter case, and refuses other spellings without a line.
type decoder struct {
	options json.Options
	// newest is the latest time in the last object, deadlines aside.
	newest time.Time
}

func newDecoder() *decoder {
	d := &decoder{}
	d.options = json.JoinOptions(
		json.MatchCaseInsensitiveNames(true),
		json.WithUnmarshalers(json.UnmarshalFromFunc(d.value)),
		// A repeated label or unknown key does no harm. With these, value refuses only a field with two values.
		jsontext.AllowDuplicateNames(true),
		jsonv1.MergeWithLegacySemantics(true),
	)
	return d
}

// decode returns an object. The error for a bad value has that value's line,
// and the key under which kubectl printed it, if the object was made from such text.
func (d *decoder) decode(n node, t objectType, printed sections) (kube.Object, error) {
	d.newest = time.Time{}
	obj, err := kinds().DecodeWith(t.apiVersion, t.kind, n.appendJSON(make([]byte, 0, 4096)), d.unmarshal)
	if invalid, ok := errors.AsType[*json.SemanticError](err); ok {
		at := n.at(invalid.JSONPointer)
		what := cmp.Or(printed.keyOf(at), nameOf(n, t)+": "+cmp.Or(at.key, "a value"))
		return nil, errorAt(at.line, "%s %s", what, whyInvalid(at, invalid))
	}
	if err != nil {
		return nil, errorAt(n.line, "%v", err)
	}
	normalizeReferences(obj)
	return obj, nil
}

func (d *decoder) unmarshal(data []byte, into any) error {
	custom, ok := into.(*map[string]any)
	if !ok {
		return json.Unmarshal(data, into, d.options)
	}
	// Of a custom kind only the metadata has a known schema. The rest is kept as it is.
	var known metav1.PartialObjectMetadata
	err := cmp.Or(json.Unmarshal(data, &known, d.options), kubejson.Unmarshal(data, custom))
	if err == nil {
		(*custom)["metadata"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&known.ObjectMeta)
	}
	return err
}

var errRepeated = errors.New("appears twice: a line between two objects may have been lost")

// value reads a scalar whether or not it is quoted, and leaves all else to the library.
func (d *decoder) value(in *jsontext.Decoder, into any) error {
	target := reflect.ValueOf(into).Elem()
	if !target.IsZero() {
		again := reflect.New(target.Type())
		if err := json.UnmarshalDecode(in, again.Interface()); err != nil || !reflect.DeepEqual(again.Interface(), into) {
			return errRepeated
		}
		return nil
	}
	switch into.(type) {
	case *metav1.Time, *metav1.MicroTime, *resource.Quantity:
	default:
		if kind := target.Kind(); kind != reflect.String && kind != reflect.Bool && !target.CanInt() {
			return errors.ErrUnsupported
		}
	}
	if next := in.PeekKind(); next == 'n' || next == '{' || next == '[' {
		return errors.ErrUnsupported
	}
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	switch into := into.(type) {
	case *metav1.Time:
		into.Time, err = d.time(token.String(), in)
	case *metav1.MicroTime:
		into.Time, err = d.time(token.String(), in)
	case *resource.Quantity:
		*into, err = kube.ParseQuantity(token.String())
	default:
		err = setScalar(target, token.String())
	}
	return err
}

func (d *decoder) time(text string, in *jsontext.Decoder) (time.Time, error) {
	at, ok := ParseTime(text)
	if !ok {
		return at, errors.New("not a time with its zone, such as 2026-01-31T12:00:00Z")
	}
	if at.After(d.newest) && fold(in.StackPointer().LastToken()) != "deletiontimestamp" {
		d.newest = at
	}
	// This is what Kubernetes' own decoder gives.
	return at.Truncate(time.Microsecond).Local(), nil
}

func setScalar(target reflect.Value, text string) error {
	switch target.Kind() {
	case reflect.Bool:
		value, err := strconv.ParseBool(strings.ToLower(text))
		if err != nil {
			return errors.New("not true or false")
		}
		target.SetBool(value)
	case reflect.String:
		enum := enums[target.Type()]
		value, known := canonical(text, enum.values...)
		if enum.closed && !known && value != "" {
			return fmt.Errorf("not one of %s", strings.Join(enum.values, ", "))
		}
		target.SetString(value)
	default:
		value, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 0, target.Type().Bits())
		if err != nil {
			return errors.New("not a whole number")
		}
		target.SetInt(value)
	}
	return nil
}

// whyInvalid words the library's error without Go's types.
func whyInvalid(at node, invalid *json.SemanticError) string {
	switch {
	case errors.Is(invalid.Err, errRepeated):
		return errRepeated.Error()
	case invalid.Err != nil && at.kind <= literalNode:
		return fmt.Sprintf("is %.40q, %v", at.text, invalid.Err)
	}
	want := stringNode
	switch kind := invalid.GoType.Kind(); {
	case kind == reflect.Slice:
		want = arrayNode
	case invalid.Err == nil && (kind == reflect.Struct || kind == reflect.Map):
		want = objectNode
	}
	return fmt.Sprintf("is %s, not %s", at.kind, want)
}

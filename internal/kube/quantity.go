package kube

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// maxQuantityDigits bounds a quantity's length and its exponent.
const maxQuantityDigits = 1000

// ParseQuantity is resource.ParseQuantity for text that no API server has checked.
// That function, and arithmetic on its result, compute every digit of 1e-999999999.
func ParseQuantity(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	exponent := 0
	if at := strings.LastIndexAny(text, "eE"); at >= 0 {
		// The suffixes E and Ei give zero, and an overflow gives the largest number.
		exponent, _ = strconv.Atoi(text[at+1:])
	}
	if len(text) > maxQuantityDigits || exponent > maxQuantityDigits || exponent < -maxQuantityDigits {
		return resource.Quantity{}, fmt.Errorf("a quantity beyond the limit of %d digits", maxQuantityDigits)
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return quantity, errors.New("not a quantity, such as 500m or 2Gi")
	}
	return quantity, nil
}

// unmarshalExact reads JSON as the API server does, but with ParseQuantity.
func unmarshalExact(data []byte, into any) error {
	if _, unstructured := into.(*map[string]any); unstructured {
		// This one keeps whole numbers as int64.
		return kubejson.Unmarshal(data, into)
	}
	return json.Unmarshal(data, into, exactOptions)
}

var exactOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithUnmarshalers(json.UnmarshalFunc(func(value []byte, into *resource.Quantity) (err error) {
		if string(value) != "null" {
			*into, err = ParseQuantity(strings.Trim(string(value), `"`))
		}
		return err
	})),
)

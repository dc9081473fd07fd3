package policy

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Duration is a length of time that is never negative, written as 90s or 1h30m.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration such as 30s, 5m or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return []byte(text), nil
}

// Glob is a name in which * stands for any text.
type Glob string

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Glob) UnmarshalText(text []byte) error {
	if _, err := path.Match(string(text), ""); err != nil || len(text) == 0 {
		return fmt.Errorf("%q is not a name or a pattern such as team-*", text)
	}
	*g = Glob(text)
	return nil
}

// Matches reports whether name fits the pattern.
func (g Glob) Matches(name string) bool {
	matched, _ := path.Match(string(g), name)
	return matched
}

// Regexp is a compiled regular expression.
type Regexp struct{ Compiled *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Regexp) UnmarshalText(text []byte) (err error) {
	r.Compiled, err = regexp.Compile(string(text))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (r Regexp) MarshalText() ([]byte, error) { return r.Compiled.MarshalText() }

// Selector is a label selector. The zero value matches everything.
type Selector struct{ parsed labels.Selector }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Selector) UnmarshalText(text []byte) (err error) {
	if s.parsed, err = labels.Parse(string(text)); err != nil {
		return fmt.Errorf("%q is not a label selector such as team=data,tier!=prod: %w", text, err)
	}
	if s.IsZero() {
		return fmt.Errorf("%q would select everything", text)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (s Selector) MarshalText() ([]byte, error) { return []byte(s.parsed.String()), nil }

// IsZero reports whether the selector matches everything.
func (s Selector) IsZero() bool { return s.parsed == nil || s.parsed.Empty() }

// Matches reports whether a set of labels is selected.
func (s Selector) Matches(set map[string]string) bool {
	return s.IsZero() || s.parsed.Matches(labels.Set(set))
}

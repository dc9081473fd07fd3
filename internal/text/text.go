// Package text escapes untrusted strings from a cluster for a terminal, a Markdown table or a shell.
// It also formats durations and counts.
package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s on one line, with whatever a terminal would obey or hide
// (escape sequences, direction marks, broken UTF-8) spelled out instead.
func Line(s string) string {
	var line strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n' || r == '\t':
			line.WriteByte(' ')
		case r == utf8.RuneError && size == 1, !unicode.IsGraphic(r):
			quoted := strconv.QuoteToASCII(s[:size])
			line.WriteString(quoted[1 : len(quoted)-1])
		default:
			line.WriteRune(r)
		}
		s = s[size:]
	}
	return line.String()
}

// JSON escapes what encoded JSON may hold in a string but a terminal obeys or hides:
// DEL, C1 controls and direction marks. It decodes to the same value as before.
func JSON(encoded string) string {
	return ReplaceHidden(encoded, func(r rune) (escape string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escape += fmt.Sprintf(`\u%04x`, unit)
		}
		return escape
	})
}

// ReplaceHidden replaces each character that a terminal would obey or hide, but for line ends.
func ReplaceHidden(s string, escape func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(s))
	for _, r := range s {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(escape(r))
		}
	}
	return safe.String()
}

// Cut shortens s to at most limit bytes, between characters, and marks the cut.
func Cut(s string, limit int) string {
	const mark = "..."
	if len(s) <= limit {
		return s
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// Word quotes s as one word for a POSIX shell.
func Word(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(Line(s), "'", `'\''`) + "'"
}

// Name is Word for the name of an object, which the program must not take for a flag.
// No valid name starts with a dash, so nothing real is lost.
func Name(s string) string { return Word(strings.TrimLeft(s, "-")) }

// Kubectl returns a kubectl command in a namespace. The format is ours; each name is quoted.
func Kubectl(namespace, format string, names ...string) string {
	quoted := make([]any, len(names))
	for i, name := range names {
		quoted[i] = Name(name)
	}
	command := "kubectl "
	if namespace != "" {
		command += "-n " + Name(namespace) + " "
	}
	return command + fmt.Sprintf(format, quoted...)
}

// Span writes a duration as people say it: 45s, 25m, 3h10m, 4d.
func Span(d time.Duration) string {
	const day = 24 * time.Hour
	minutes := d.Round(time.Minute)
	switch {
	case d < 2*time.Minute && d != time.Minute:
		return fmt.Sprintf("%ds", max(d, 0).Round(time.Second)/time.Second)
	case minutes < time.Hour:
		return fmt.Sprintf("%dm", minutes/time.Minute)
	case d >= 2*day:
		return fmt.Sprintf("%dd", d/day)
	case minutes%time.Hour == 0:
		return fmt.Sprintf("%dh", minutes/time.Hour)
	default:
		return fmt.Sprintf("%dh%dm", minutes/time.Hour, minutes%time.Hour/time.Minute)
	}
}

// Count writes a number with its noun: 1 pod, 3 pods.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Markdown returns s as plain words in a Markdown table: it makes no markup, link or mention.
func Markdown(s string) string {
	var escaped strings.Builder
	for _, r := range Line(s) {
		if strings.ContainsRune("\\`*_[]<>|~&!#$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	// An empty comment keeps a renderer from joining the two sides into a link or a mention.
	return strings.NewReplacer("://", ":<!---->//", "@", "@<!---->", "www.", "www<!---->.").Replace(escaped.String())
}

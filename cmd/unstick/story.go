package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

func (s *screen) story(story *finding.Explanation, files bool) {
	s.paragraph("", bold, headline(story))
	s.section("Owners")
	s.tree(story.Tree)
	if len(story.Timeline) > 0 {
		s.section("Timeline, up to " + story.Time.UTC().Format(time.RFC3339))
		s.timeline(story)
	}
	if story.Log != nil {
		s.log(story.Log)
	}
	for i, r := range rowsOf(story.Findings) {
		if i > 0 {
			s.line()
			s.paragraph("", bold, "Also: "+predicament(r.Finding, story.Time))
		}
		s.section("Fix")
		s.paragraph("  ", plain, sentence(r.Fix))
		for _, command := range r.Commands {
			s.line(span{plain, "    "}, span{green, command})
		}
		s.section("What unstick would do")
		s.paragraph("  ", plain, intention(r, story, files))
		if len(r.Unknown) > 0 {
			s.section("Not known")
		}
		for _, gap := range r.Unknown {
			s.paragraph("  ", plain, sentence(gap))
		}
	}
}

func (s *screen) section(title string) {
	s.line()
	s.line(span{bold, title})
}

func headline(story *finding.Explanation) string {
	name := fmt.Sprintf("%s %s/%s", story.Object.Kind, story.Namespace, story.Object.Name)
	own := story.Tree[slices.IndexFunc(story.Tree, func(b finding.TreeNode) bool { return b.Ref == story.Object })]
	switch {
	case len(story.Findings) > 0:
		return name + " " + predicament(&story.Findings[0], story.Time)
	case len(story.Errors) > 0:
		return name + " shows no trouble in what could be read."
	case strings.HasPrefix(own.Status, "Failed"):
		return name + " is not stuck: it has " + own.Status + "."
	case strings.HasPrefix(strings.ToLower(own.Status), "suspended"):
		return name + " is suspended, which is not stuck."
	case story.Unready > 0:
		return fmt.Sprintf("%s is not stuck in any known way, but has %s not ready.", name, text.Count(story.Unready, "pod"))
	case own.Depth == story.Tree[len(story.Tree)-1].Depth && own.Kind != "Pod":
		return name + " shows no trouble, and no pods."
	default:
		return name + " is healthy: nothing is stuck."
	}
}

func predicament(f *finding.Finding, now time.Time) string {
	state := "has been stuck"
	if f.State == finding.Waiting {
		state = "has been waiting"
	}
	return fmt.Sprintf("%s for %s (%s): %s.", state, text.Span(now.Sub(f.Since)), f.Cause, f.Summary)
}

var deeds = map[finding.Action]string{
	finding.FailJob:       "fail the Job, with the cause in its condition",
	finding.FailPod:       "fail the pod, so that its owner sees a failure",
	finding.CompleteJob:   "mark the Job complete, which stops the sidecar",
	finding.DeletePod:     "delete the pod",
	finding.PatchTemplate: "reorder the template's init containers",
}

func intention(r *row, story *finding.Explanation, files bool) string {
	remedy := r.Remedy
	action := cmp.Or(remedy.Next, remedy.Action)
	deed := fmt.Sprintf("%s (%s)", deeds[action], action)
	if r.Pods > 0 {
		deed = fmt.Sprintf("delete the Failed pods beyond those kept (%s)", action)
	}
	var words string
	switch {
	case action == finding.None:
		return "Nothing: " + remedy.Reason + "."
	case remedy.Status == finding.Applied:
		return fmt.Sprintf("It has applied %s, and Kubernetes has yet to finish it.", action)
	case remedy.Next != "":
		words = fmt.Sprintf("If this lasts until %s, in %s, it would %s.", r.Due.Format("15:04:05 MST"), text.Span(r.Due.Sub(story.Time)), deed)
	case remedy.Status == finding.Held:
		words = fmt.Sprintf("It would %s, but is held back: %s.", deed, remedy.Reason)
	case files:
		words = fmt.Sprintf("In a namespace whose mode is enforce, it would %s.", deed)
	default:
		words = fmt.Sprintf("It would %s at its next look.", deed)
	}
	if story.Mode != "" && remedy.Guard != finding.GuardMode {
		words += " The mode would hold it back too: " + story.Mode + "."
	}
	return words
}

func (s *screen) tree(branches []finding.TreeNode) {
	var more []finding.TreeNode
	flush := func(depth int) {
		for ; len(more) > 0 && more[len(more)-1].Depth >= depth; more = more[:len(more)-1] {
			last := more[len(more)-1]
			s.line(span{faint, fmt.Sprintf("%sand %d more", indent(last.Depth), last.More)})
		}
	}
	for _, b := range branches {
		flush(b.Depth)
		spans := []span{{plain, indent(b.Depth) + b.String() + "  "}, {faint, b.Status}}
		if b.Cause != "" {
			spans = append(spans, span{red, "  <- " + string(b.Cause)})
		}
		if s.line(spans...); b.More > 0 {
			more = append(more, b)
		}
	}
	flush(0)
}

func indent(depth int) string {
	if depth == 0 {
		return "  "
	}
	return "  " + strings.Repeat("   ", depth-1) + "└─ "
}

func (s *screen) timeline(story *finding.Explanation) {
	for _, m := range story.Timeline {
		words, in := m.Object.Kind+" "+m.Reason, plain
		if m.Message != "" {
			words += ": " + text.Cut(m.Message, 3*columns)
		}
		if m.Count > 1 {
			words += fmt.Sprintf(" (%d times, last %s ago)", m.Count, text.Span(story.Time.Sub(m.Last)))
		}
		if m.Warning {
			in = yellow
		}
		s.paragraph(fmt.Sprintf("  %6s ago  ", text.Span(story.Time.Sub(m.First))), in, words)
	}
}

func (s *screen) log(log *finding.Log) {
	s.section(fmt.Sprintf("Last log lines of container %q in Pod %s", log.Container, log.Pod))
	for _, line := range log.Lines {
		s.line(span{plain, "  " + text.Cut(line, 10*columns)})
	}
	if len(log.Lines) == 0 {
		s.paragraph("  ", faint, "("+cmp.Or(log.Error, "the log is empty")+")")
	}
}

// sentence capitalises a clause, unless it begins with the name of a program or a key.
func sentence(clause string) string {
	first, _, _ := strings.Cut(clause, " ")
	if first != "" && first != "kubectl" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz,;") == "" {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}

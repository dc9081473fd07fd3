package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

func (p *printer) explanation(e *finding.Explanation) {
	p.paragraph("", bold, headline(e))
	p.details(e, true)
}

// details writes all of an explanation but its headline. Only a pipeline with guards knows the remedies.
func (p *printer) details(e *finding.Explanation, remedies bool) {
	p.section("Owners")
	p.tree(e.Tree)
	if len(e.Timeline) > 0 {
		p.section("Timeline, up to " + e.Time.UTC().Format(time.RFC3339))
		p.timeline(e)
	}
	if e.Log != nil {
		p.log(e.Log)
	}
	for i, r := range Group(e.Findings) {
		if i > 0 {
			p.line()
			p.paragraph("", bold, "Also: "+describeState(r.Finding, e.Time))
		}
		p.section("Fix")
		p.paragraph("  ", plain, sentence(r.Fix))
		for _, command := range r.Commands {
			p.line(span{plain, "    "}, span{green, command})
		}
		p.paragraph("  ", faint, Manual([]finding.Cause{r.Cause}))
		if remedies {
			p.section("What unstick would do")
			p.paragraph("  ", plain, describeRemedy(r, e, p.Files))
		}
		if len(r.Unknown) > 0 {
			p.section("Not known")
		}
		for _, gap := range r.Unknown {
			p.paragraph("  ", plain, sentence(gap))
		}
	}
}

func (p *printer) section(title string) {
	p.line()
	p.line(span{bold, title})
}

func headline(e *finding.Explanation) string {
	name := e.Object.Kind + " " + path.Join(e.Namespace, e.Object.Name)
	own := e.Tree[slices.IndexFunc(e.Tree, func(node finding.TreeNode) bool { return node.Ref == e.Object })]
	switch {
	case len(e.Findings) > 0:
		return name + " " + describeState(&e.Findings[0], e.Time)
	case strings.HasPrefix(own.Status, "Failed"):
		return name + " is not stuck: it has " + own.Status + "."
	case strings.HasPrefix(strings.ToLower(own.Status), "suspended"):
		return name + " is suspended, which is not stuck."
	case strings.HasPrefix(own.Status, "paused") && e.Shortfall != "":
		return name + " is paused, which is not stuck: " + e.Shortfall + "."
	case e.Shortfall != "":
		return name + " is not stuck so far, but falls short of its spec: " + e.Shortfall + "."
	case len(e.Errors) > 0:
		return name + " shows no trouble in what could be read."
	case len(e.Unchecked) > 0:
		return name + " shows no trouble in what could be read. " + unchecked(e.Unchecked)
	case e.Unready > 0:
		return fmt.Sprintf("%s is not stuck in any known way, but has %s not ready.", name, text.Count(e.Unready, "pod"))
	case own.Kind == "Namespace":
		return name + " is not being deleted; a scan shows what is stuck in it."
	case own.Kind == "PodDisruptionBudget":
		return name + " blocks no drain."
	case own.Depth == e.Tree[len(e.Tree)-1].Depth && own.Kind != "Pod" && own.Kind != "PersistentVolumeClaim":
		return name + " shows no trouble, and no pods."
	default:
		return name + " is healthy: nothing is stuck."
	}
}

func describeState(f *finding.Finding, now time.Time) string {
	state := "has been stuck"
	if f.State == finding.Waiting {
		state = "has been waiting"
	}
	return fmt.Sprintf("%s for %s (%s): %s.", state, text.Span(now.Sub(f.Since)), f.Cause, f.Summary)
}

var actionTexts = map[finding.Action]string{
	finding.FailJob:         "fail the Job, with the cause in its condition",
	finding.FailPod:         "fail the pod, so that its owner sees a failure",
	finding.CompleteJob:     "mark the Job complete, which stops the sidecar",
	finding.DeletePod:       "delete the pod",
	finding.PatchTemplate:   "reorder the template's init containers",
	finding.DeleteLeftovers: "delete the claim and the Service that the process group has left behind",
	finding.FailTask:        "mark the task failed in Airflow",
}

func describeRemedy(r *Row, e *finding.Explanation, files bool) string {
	remedy := r.Remedy
	action := cmp.Or(remedy.Next, remedy.Action)
	actionText := fmt.Sprintf("%s (%s)", actionTexts[action], action)
	if r.Pods > 0 {
		actionText = fmt.Sprintf("delete the Failed pods beyond those kept (%s)", action)
	}
	var words string
	switch {
	case action == finding.None:
		return "Nothing: " + remedy.Reason + "." + describeRule(remedy)
	case remedy.Status == finding.Applied:
		return fmt.Sprintf("It has applied %s, and Kubernetes has yet to finish it.", action)
	case remedy.Next != "":
		words = fmt.Sprintf("If this lasts until %s, in %s, it would %s.",
			r.Due.Format("15:04:05 MST"), text.Span(r.Due.Sub(e.Time)), actionText)
	case remedy.Status == finding.Held:
		words = fmt.Sprintf("It would %s, but is held back: %s.", actionText, remedy.Reason) + describeRule(remedy)
	case files:
		words = fmt.Sprintf("In a namespace whose mode is enforce, it would %s.", actionText)
	default:
		words = fmt.Sprintf("It would %s at its next reconcile.", actionText)
	}
	if e.Mode != "" && remedy.Guard != finding.GuardMode {
		words += " The mode would hold it back too: " + e.Mode + "."
	}
	return words
}

func describeRule(remedy finding.Remedy) string {
	if remedy.Rule == "" {
		return ""
	}
	return fmt.Sprintf(" Rule: %s. To release it, %s.", remedy.Rule, remedy.Release)
}

func (p *printer) tree(nodes []finding.TreeNode) {
	var more []finding.TreeNode
	flush := func(depth int) {
		for ; len(more) > 0 && more[len(more)-1].Depth >= depth; more = more[:len(more)-1] {
			last := more[len(more)-1]
			p.line(span{faint, fmt.Sprintf("%sand %d more", indent(last.Depth), last.More)})
		}
	}
	for _, node := range nodes {
		flush(node.Depth)
		spans := []span{{plain, indent(node.Depth) + node.String() + "  "}, {faint, node.Status}}
		if node.Cause != "" {
			spans = append(spans, span{red, "  <- " + string(node.Cause)})
		}
		p.line(spans...)
		if node.More > 0 {
			more = append(more, node)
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

func (p *printer) timeline(e *finding.Explanation) {
	for _, entry := range e.Timeline {
		words, in := entry.Object.Kind+" "+entry.Reason, plain
		if entry.Message != "" {
			words += ": " + text.Cut(entry.Message, 3*columns)
		}
		if entry.Count > 1 {
			words += fmt.Sprintf(" (%d times, last %s ago)", entry.Count, text.Span(e.Time.Sub(entry.Last)))
		}
		if entry.Warning {
			in = yellow
		}
		p.paragraph(fmt.Sprintf("  %6s ago  ", text.Span(e.Time.Sub(entry.First))), in, words)
	}
}

func (p *printer) log(log *finding.Log) {
	p.section(fmt.Sprintf("Last log lines of container %q in Pod %s", log.Container, log.Pod))
	for _, line := range log.Lines {
		p.line(span{plain, "  " + text.Cut(line, 10*columns)})
	}
	if len(log.Lines) == 0 {
		p.paragraph("  ", faint, "("+cmp.Or(log.Error, "the log is empty")+")")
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

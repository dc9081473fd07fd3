package history

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // For the page's files.
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// pageData is what the page's script is given. It only ever sets these strings as text.
type pageData struct {
	Time      time.Time     `json:"time"`
	From      time.Time     `json:"from,omitzero"`
	Namespace string        `json:"namespace"`
	Causes    []Cause       `json:"causes"`
	Policy    string        `json:"policy"`
	Episodes  []pageEpisode `json:"episodes"`
}

type pageEpisode struct {
	Namespace string          `json:"namespace"`
	Workload  string          `json:"workload"`
	Cause     string          `json:"cause"`
	Teams     []string        `json:"teams,omitempty"`
	Outcome   episode.Outcome `json:"outcome"`
	Since     time.Time       `json:"since"`
	Ended     time.Time       `json:"ended,omitzero"`
	Lasted    string          `json:"lasted"`
	// Marked is when unstick first acted, or else would have.
	Marked    time.Time `json:"marked,omitzero"`
	Acted     bool      `json:"acted,omitempty"`
	WouldHave bool      `json:"wouldHave,omitempty"`
	WrongKill bool      `json:"wrongKill,omitempty"`
	RightKill bool      `json:"rightKill,omitempty"`

	Summary  string   `json:"summary"`
	Evidence string   `json:"evidence,omitempty"`
	Fix      string   `json:"fix,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Manual   string   `json:"manual"`
	Incident string   `json:"incident,omitempty"`
	Done     string   `json:"done"`
	Ending   string   `json:"ending"`
}

// WritePage writes one HTML file, whose content security policy forbids any request and any other script.
func WritePage(out io.Writer, h *History) error {
	data := pageData{Time: h.Time, From: h.From, Namespace: h.Namespace, Policy: h.SuggestedPolicy, Causes: h.Causes}
	data.Episodes = make([]pageEpisode, len(h.Episodes))
	for i := range h.Episodes {
		data.Episodes[i] = h.pageEpisode(&h.Episodes[i])
	}
	// The encoder escapes < and >, so no string can end the element that holds it.
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	// A browser hashes them after it has changed the line ends that a checkout on Windows has.
	css, js := strings.ReplaceAll(pageCSS, "\r", ""), strings.ReplaceAll(pageJS, "\r", "")
	// One pass, so nothing that is filled in is searched again.
	_, err = strings.NewReplacer(
		"{{cssHash}}", hashOf(css), "{{css}}", css, "{{jsHash}}", hashOf(js), "{{js}}", js, "{{data}}", string(encoded),
	).WriteString(out, pageHTML)
	return err
}

func (h *History) pageEpisode(r *episode.Record) pageEpisode {
	e := pageEpisode{
		Namespace: r.Namespace, Workload: text.Line(r.Workload), Cause: string(r.Cause), Outcome: r.Outcome,
		Since: r.Since, Ended: r.Ended, Lasted: text.Span(h.Duration(r)),
		Acted: r.Applied > 0, WouldHave: r.WouldHave != nil, WrongKill: r.WrongKill, RightKill: r.RightKill(),
		Summary: text.Line(r.Finding.Summary), Evidence: text.Line(r.Finding.Evidence), Fix: text.Line(r.Finding.Fix),
		Incident: text.Line(r.Incident), Done: text.Line(Done(r)), Ending: text.Line(r.Ending()),
		Manual: text.Line(finding.Manual(r.Cause)),
	}
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		e.Teams = append(e.Teams, text.Line(key+"="+r.Labels[key]))
	}
	for _, command := range r.Finding.Commands {
		e.Commands = append(e.Commands, text.Line(command))
	}
	if len(r.Actions) > 0 {
		e.Marked = r.Actions[0].At
	}
	if r.WouldHave != nil {
		e.Marked = cmp.Or(e.Marked, r.WouldHave.At)
	}
	return e
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

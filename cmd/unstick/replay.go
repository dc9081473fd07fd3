package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/functions"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/internal/text"
)

type replay struct {
	target
	output
	to     string
	client *http.Client

	sent     int
	problems []string
}

func (p *process) replay() *cobra.Command {
	r := &replay{target: target{process: p}}
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Send recorded CloudEvents to the function, and show what it finds",
		Long: `Send recorded CloudEvents over HTTP to the function: a built-in one that needs no cluster,
or with --to one that is running. Each finding is shown as it last stood. - is standard input.`,
		Example: p.examples(
			"A fixture from the repository", "replay events/testdata/airflow-missing-secret.jsonl",
			"What would another policy have done?", "replay incident.jsonl --policy strict.yaml",
			"To a function that runs with UNSTICK_CLUSTER=replay", "replay incident.jsonl --to http://127.0.0.1:8080"),
		RunE: r.run,
	}
	r.bindPolicy(cmd)
	r.bindReport(cmd, p)
	cmd.Flags().StringVar(&r.to, "to", "", "the URL of a running function")
	return cmd
}

func (r *replay) run(cmd *cobra.Command, files []string) error {
	ctx := cmd.Context()
	if len(files) == 0 {
		return fmt.Errorf("name a recording, such as one from %s record", r.name)
	}
	r.client = httpclient.New(time.Minute, nil)
	defer r.client.CloseIdleConnections()
	switch _, valid := httpclient.ParseURL(r.to); {
	case r.to == "":
		// The function would start with a broken policy, and only log that.
		if _, err := config.Load(r.policyPath()); err != nil {
			return err
		}
		f := functions.New(functions.Options{Log: io.Discard})
		if err := f.Start(ctx, map[string]string{"UNSTICK_CLUSTER": "replay", "UNSTICK_POLICY": r.policyPath()}); err != nil {
			return err
		}
		r.to, r.client.Transport = "http://built-in", inProcess(f.Handle)
	case !valid:
		return fmt.Errorf("--to %q is not a URL such as http://127.0.0.1:8080", r.to)
	case r.policyFile != "":
		return errors.New("--policy does not go with --to: a running function has its own, in UNSTICK_POLICY")
	}

	// Only a function in replay mode has findings to forget and to show.
	status, _, err := r.findings(ctx, http.MethodDelete)
	if err != nil {
		return fmt.Errorf("%w; is the function running?", err)
	}
	for _, file := range files {
		if err := r.sendFile(ctx, file); err != nil {
			return err
		}
	}
	report, err := r.report(ctx, status == http.StatusNoContent)
	if err != nil {
		return err
	}
	r.view.Files = true
	return r.finish(r.process, report)
}

// report fetches the findings of a function in replay mode. A live one keeps them in its log.
func (r *replay) report(ctx context.Context, replayMode bool) (*finding.Report, error) {
	report := &finding.Report{Findings: []finding.Finding{}}
	note := fmt.Sprintf("Sent %s to a function that has a live cluster; its log has the findings.", text.Count(r.sent, "event"))
	if replayMode {
		_, body, err := r.findings(ctx, http.MethodGet)
		if err == nil {
			err = json.Unmarshal(body, report)
		}
		if err != nil {
			return nil, fmt.Errorf("read the findings: %w", err)
		}
		note = fmt.Sprintf("Accepted %s, none with a pod or a Job to judge. Events in Reference mode only name objects, and need a live cluster.", text.Count(r.sent, "event"))
	}
	report.Errors = append(r.problems, report.Errors...)
	if report.Judged == 0 && len(report.Findings) == 0 && r.sent > 0 {
		fmt.Fprintln(r.errOut, note)
		r.empty = true
	}
	return report, nil
}

// inProcess hands each request to a handler, with no connection.
type inProcess http.HandlerFunc

func (handle inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	handle(answer, request)
	return answer.Result(), nil
}

func (r *replay) sendFile(ctx context.Context, name string) error {
	const maxListed = 20
	in := r.in
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			r.problems = append(r.problems, err.Error())
			return nil
		}
		defer file.Close()
		in = file
	}
	sent, bad := r.sent, 0
	for request, problem := range recording.Read(in) {
		if problem != nil && r.sent == sent && request.Line == 1 {
			problem = fmt.Errorf("%w (kubectl's output goes to %s scan -f)", problem, r.name)
		}
		if problem == nil {
			var err error
			if problem, err = r.send(ctx, request); err != nil {
				return err
			}
		}
		if problem != nil {
			bad++
			if bad <= maxListed {
				r.problems = append(r.problems, fmt.Sprintf("%s: line %d: %v", name, request.Line, problem))
			}
		}
	}
	switch {
	case r.sent == sent && bad == 0:
		r.problems = append(r.problems, name+": nothing to judge: it holds no events")
	case r.sent == sent:
		// It is no recording at all, so one line says enough.
		r.problems = r.problems[:len(r.problems)-min(bad, maxListed)+1]
	case bad > maxListed:
		r.problems = append(r.problems, fmt.Sprintf("%s: %d more lines are bad", name, bad-maxListed))
	}
	return nil
}

// send returns why the function refused the event, or an error if it cannot be reached.
func (r *replay) send(ctx context.Context, recorded recording.Request) (refusal, err error) {
	request, err := recorded.To(ctx, r.to)
	if err != nil {
		return nil, err
	}
	status, body, err := r.do(request)
	switch {
	case err != nil:
		return nil, err
	case status >= http.StatusMultipleChoices:
		return fmt.Errorf("the function answered %d: %s", status, text.Cut(string(body), 300)), nil
	}
	r.sent++
	return nil, nil
}

func (r *replay) findings(ctx context.Context, method string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(r.to, "/")+"/findings", nil)
	if err != nil {
		return 0, nil, err
	}
	return r.do(request)
}

func (r *replay) do(request *http.Request) (status int, body []byte, err error) {
	response, err := r.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// Command unstick explains and resolves Kubernetes workloads that can never start or end.
// It holds flags and output; the decisions are made in the internal packages.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/signals"

	"github.com/unstick/unstick/internal/telemetry"
	"github.com/unstick/unstick/internal/text"
)

// version is set when a release is linked.
var version string

const (
	exitStuck = 1
	exitError = 2
)

// errStuck ends the command with exitStuck, and errPrinted with exitError. Neither is printed.
var errStuck, errPrinted = errors.New("something is stuck"), errors.New("the errors have been printed")

// process is all that a command takes from its surroundings.
type process struct {
	// name is how the user calls the command: unstick, or kubectl unstick.
	name        string
	in          io.Reader
	out, errOut io.Writer
	env         map[string]string
	now         func() time.Time
	// interruptible returns a context that SIGINT and SIGTERM end. A command with nothing
	// to finish does not ask for one, and so dies at once, also while it waits for input.
	interruptible func() context.Context
}

func main() {
	p := &process{in: os.Stdin, out: os.Stdout, errOut: os.Stderr, env: map[string]string{}, now: time.Now, interruptible: signals.NewContext}
	for _, entry := range os.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		p.env[key] = value
	}
	os.Exit(p.run(context.Background(), os.Args))
}

func (p *process) run(ctx context.Context, argv []string) int {
	args := argv[1:]
	switch program := filepath.Base(argv[0]); {
	case strings.HasPrefix(program, "kubectl_complete-"):
		// kubectl runs a program of this name to complete a plugin's arguments.
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
		fallthrough
	case strings.HasPrefix(program, "kubectl-"):
		p.name = "kubectl unstick"
	default:
		p.name = "unstick"
	}
	root := p.root()
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errStuck):
		return exitStuck
	case !errors.Is(err, errPrinted):
		p.printLines("error", strings.Split(strings.TrimSpace(err.Error()), "\n")...)
	}
	return exitError
}

func (p *process) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "unstick",
		Short: "Find Kubernetes workloads that can never start or end, say why, and make their owners move on",
		Long: `unstick finds Kubernetes workloads that can never start or end, says why, and takes the one
action that makes their owner move on. Only "scan --apply", "approve" and "serve" change anything.

Exit status: 0; 1 when "wait" fails, or "check" or --fail-on-stuck finds something stuck; 2 on an error.`,
		Example: p.examples(
			"What is stuck in the cluster?", "scan -A",
			"Why, and what should I do?", "explain job/report -n etl",
			"The same, from what someone pasted", "scan -f paste.txt",
			"What in these manifests would get stuck?", "check -f deploy/",
			"Has my deployment worked, and if not, why?", "wait deploy/api -n shop"),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: p.name},
		Version:       ownVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(p.in)
	root.SetOut(p.out)
	root.SetErr(p.errOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(p.scan(), p.explain(), p.check(), p.wait(), p.history(), p.approve())
	root.AddCommand(p.replay(), p.record(), p.policy(), p.serve(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs, Example: p.examples("Which release is this?", "version"),
		Run: func(*cobra.Command, []string) { fmt.Fprintln(p.out, "unstick", ownVersion()) },
	})
	return root
}

// examples formats pairs of a comment and the arguments that go with it.
func (p *process) examples(pairs ...string) string {
	var examples []string
	for pair := range slices.Chunk(pairs, 2) {
		examples = append(examples, fmt.Sprintf("  # %s\n  %s %s", pair[0], p.name, pair[1]))
	}
	return strings.Join(examples, "\n\n")
}

func (p *process) printLines(level string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(p.errOut, "%s: %s\n", level, text.CILog(text.Line(strings.TrimSpace(line))))
		}
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// withWarningLog returns a context in which only the pipeline's warnings are logged.
func (p *process) withWarningLog(ctx context.Context) context.Context {
	logger, err := telemetry.NewLogger(map[string]string{"UNSTICK_LOG_LEVEL": "warn"}, &ciEscaper{out: p.errOut})
	if err != nil {
		return ctx
	}
	return logging.WithLogger(ctx, logger)
}

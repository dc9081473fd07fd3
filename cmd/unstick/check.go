package main

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/check"
	"github.com/unstick/unstick/internal/manifest"
)

type checkCommand struct {
	target
	output
	live, recursive bool
}

func (p *process) check() *cobra.Command {
	c := &checkCommand{target: target{process: p, withoutCluster: ", or leave out --live"}}
	cmd := &cobra.Command{
		Use:   "check -f FILE... [--live]",
		Short: "Find in manifests what would get stuck, before they are applied",
		Long: `Find in manifests what would get stuck, with its file and line. An error will get stuck, and a
warning may. --live also asks the cluster about what is not in the manifests, and has the API server
dry-run each pod. Nothing is changed, and no Secret is read from the cluster.

Exit status: 0 with no error, also with warnings; 1 if something will get stuck; 2 if not
everything could be read.`,
		Example: p.examples(
			"A folder of manifests", "check -f deploy/",
			"What helm template or kubectl kustomize has printed", "check -f - -n shop",
			"Against the cluster, with annotations for GitHub", "check -f rendered.yaml --live -o github"),
		RunE: c.run,
	}
	c.bindConnection(cmd)
	c.bindFormat(cmd, p, check.Formats...)
	flags := cmd.Flags()
	flags.Lookup(clientcmd.FlagNamespace).Usage = "the namespace of the objects that name none"
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "manifests: a file, a folder, or - for standard input")
	flags.BoolVarP(&c.recursive, "recursive", "R", false, "also read the folders below a folder")
	flags.BoolVar(&c.live, "live", false, "ask the cluster, and have it dry-run each pod")
	flags.StringVar(&c.policyFile, "policy", "", "a policy file that names more sidecars (default: $UNSTICK_POLICY)")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if len(c.files) == 0 {
		return errors.New("check needs manifests: give a file or a folder with -f, or -f - for standard input")
	}
	policy, err := config.Load(c.policyPath())
	if err != nil {
		return err
	}
	options := check.Options{Namespace: c.overrides.Context.Namespace, Policy: policy}
	if c.live {
		options.Cluster, options.Namespace, err = connectWith(cmd.Context(), &c.target, check.NewCluster)
		if errors.Is(err, errNoCluster) {
			return errors.New("--live needs a cluster: set KUBECONFIG or --kubeconfig")
		}
		if err != nil {
			return err
		}
	}
	// A shell turns -f *.yaml into one flag and many arguments.
	objects, unread := manifest.Read(append(c.files, args...), manifest.Options{Stdin: c.in, Recursive: c.recursive})
	report := check.Run(cmd.Context(), objects, unread, options)
	if err := check.Write(c.out, report, string(c.view.Format), ownVersion()); err != nil {
		return err
	}
	// GitHub's annotations are in the log already.
	if c.view.Format != "github" {
		for _, problem := range report.Errors {
			c.printLines("error", problem.String())
		}
	}
	switch {
	case len(report.Errors) > 0:
		return errPrinted
	case report.Count(check.Error) > 0:
		return errStuck
	default:
		return nil
	}
}

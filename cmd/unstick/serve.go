package main

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/functions"
)

func (p *process) serve() *cobra.Command {
	t := &target{process: p}
	var (
		listen  string
		serving functions.Serving
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the function",
		Long: `Run the function, which receives CloudEvents over HTTP and logs JSON to standard error.
It acts only in namespaces whose mode is enforce.`,
		Example: p.examples(
			"Behind an ApiServerSource and a PingSource", "serve",
			"Without Knative", "serve --watch --sweep-every 5m --policy policy.yaml"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch {
			case !serving.Watch && (cmd.Flags().Changed("sweep-every") || t.overrides.Context.Namespace != ""):
				return errors.New("--sweep-every and --namespace go with --watch; without it, the events say when and where to look")
			case serving.SweepEvery < time.Second:
				return errors.New("--sweep-every must be at least 1s")
			}
			// A broken --policy is an error. A broken $UNSTICK_POLICY is only logged, so that the pod still starts.
			if _, err := config.Load(t.policyFile); err != nil {
				return err
			}
			serving.Namespace, serving.Env = t.overrides.Context.Namespace, maps.Clone(p.env)
			serving.Env["UNSTICK_POLICY"] = t.policyPath()
			address := cmp.Or(listen, p.env["LISTEN_ADDRESS"], net.JoinHostPort(p.env["ADDRESS"], cmp.Or(p.env["PORT"], "8080")))
			if serving.Listener, err = net.Listen("tcp", address); err != nil {
				return err
			}
			return functions.New(functions.Options{Cluster: t.restConfig, Log: p.errOut}).Serve(p.interruptible(), serving)
		},
	}
	t.bindConnection(cmd)
	t.bindPolicy(cmd)
	cmd.Flags().StringVar(&listen, "listen", "", "the address to listen on (default: $LISTEN_ADDRESS, :$PORT, or :8080)")
	cmd.Flags().BoolVar(&serving.Watch, "watch", false, "watch the API server and sweep, in place of Knative's sources")
	cmd.Flags().DurationVar(&serving.SweepEvery, "sweep-every", 5*time.Minute, "how often --watch sweeps")
	cmd.Flags().Lookup("namespace").Usage = "the one namespace for --watch (default: all that the account may read)"
	return cmd
}

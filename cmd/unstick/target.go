package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // As kubectl has it.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// target is the flags that say what to read: a cluster, as kubectl would choose it, or files.
type target struct {
	*process
	kubeconfig    string
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
	files         []string
	nowFlag       string
	policyFile    string
	// withoutCluster ends an error about the connection, if the command can also work without one.
	withoutCluster string
}

func (t *target) bindConnection(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&t.overrides, flags, names)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	for name, usage := range map[string]string{
		clientcmd.FlagNamespace: "the namespace",
		clientcmd.FlagContext:   "the kubeconfig context; --server, --token, --as and kubectl's other connection flags work too",
	} {
		flags.Lookup(name).Hidden, flags.Lookup(name).Usage = false, usage
	}
	flags.StringVar(&t.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "the kubeconfig file")
	cmd.Flags().AddFlagSet(flags)
	complete(cmd, clientcmd.FlagNamespace, func(ctx context.Context) []string { return t.names(ctx, kube.Namespaces) })
	complete(cmd, clientcmd.FlagContext, func(context.Context) []string {
		raw, _ := t.loader().RawConfig()
		return slices.Sorted(maps.Keys(raw.Contexts))
	})
}

func (t *target) bindAllNamespaces(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&t.allNamespaces, "all-namespaces", "A", false, "every namespace")
}

func (t *target) bindFiles(cmd *cobra.Command) {
	t.withoutCluster = ", or give saved kubectl output with -f"
	cmd.Flags().StringArrayVarP(&t.files, "filename", "f", nil, "saved or pasted kubectl output, in place of a cluster: a file, a folder, or - for standard input")
	cmd.Flags().StringVar(&t.nowFlag, "now", "", `the time at which to judge the files, or "now" (default: the newest time in them)`)
}

func (t *target) bindPolicy(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.policyFile, "policy", "", "the policy file (default: $UNSTICK_POLICY, a live cluster's own, or the built-in one)")
}

func (t *target) policyPath() string { return cmp.Or(t.policyFile, t.env["UNSTICK_POLICY"]) }

func (t *target) loader() clientcmd.ClientConfig {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: t.kubeconfig, Precedence: filepath.SplitList(t.env["KUBECONFIG"])}
	if home := cmp.Or(t.env["HOME"], t.env["USERPROFILE"]); len(rules.Precedence) == 0 && home != "" {
		rules.Precedence = []string{filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)}
	}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &t.overrides)
}

func (t *target) restConfig() (*rest.Config, error) { return t.loader().ClientConfig() }

var errNoCluster = errors.New("no cluster is configured: set KUBECONFIG or --kubeconfig")

// connect returns a cluster that has answered, and the namespace that was asked for.
func (t *target) connect(ctx context.Context) (*kube.API, string, error) {
	return connectWith(ctx, t, func(connection *rest.Config) (*kube.API, error) { return kube.NewAPI(connection, registry.Kinds()) })
}

type pinger interface{ Ping(context.Context) error }

// connectWith is connect for any kind of client.
func connectWith[C pinger](ctx context.Context, t *target, newClient func(*rest.Config) (C, error)) (C, string, error) {
	var none C
	connection, err := t.restConfig()
	if clientcmd.IsEmptyConfig(err) {
		return none, "", fmt.Errorf("%w%s", errNoCluster, t.withoutCluster)
	}
	if err != nil {
		return none, "", fmt.Errorf("%w; check --kubeconfig and --context", err)
	}
	client, err := newClient(connection)
	if err != nil {
		return none, "", fmt.Errorf("%w; check the kubeconfig", err)
	}
	switch err := client.Ping(ctx); {
	case apierrors.IsUnauthorized(err):
		return none, "", fmt.Errorf("%s refuses the credentials: log in again, or check --context", connection.Host)
	case apierrors.IsForbidden(err), apierrors.IsTooManyRequests(err):
		// The server is there. Unlike the ping, the requests that follow are retried after a 429.
	case err != nil:
		return none, "", fmt.Errorf("cannot reach the cluster (%s): check the network and --context%s", text.Line(err.Error()), t.withoutCluster)
	}
	if t.allNamespaces {
		return client, "", nil
	}
	namespace, _, err := t.loader().Namespace()
	return client, namespace, err
}

// sameFlags returns the flags that make another command read the same thing. Credentials are left out.
func (t *target) sameFlags() string {
	var flags string
	for _, file := range t.files {
		flags += " -f " + text.Word(file)
	}
	for _, flag := range [][2]string{
		{"now", t.nowFlag}, {"kubeconfig", t.kubeconfig}, {"context", t.overrides.CurrentContext},
		{"server", t.overrides.ClusterInfo.Server}, {"as", t.overrides.AuthInfo.Impersonate}, {"policy", t.policyFile},
	} {
		if flag[1] != "" {
			flags += " --" + flag[0] + " " + text.Word(flag[1])
		}
	}
	return flags
}

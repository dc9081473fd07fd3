package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// complete offers values for a flag.
func complete(cmd *cobra.Command, flag string, values func(context.Context) []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return values(cmd.Context()), cobra.ShellCompDirectiveNoFileComp
	}))
}

// completeWorkload offers the types that explain takes, and after the slash their objects.
func (t *target) completeWorkload(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	var offers []string
	alias, _, hasType := strings.Cut(typed, "/")
	if kind, ok := kindNamed(alias); hasType && ok {
		for _, name := range t.names(cmd.Context(), kind) {
			offers = append(offers, alias+"/"+name)
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
	for _, kind := range explainable() {
		offers = append(offers, strings.ToLower(kind.Name)+"/")
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// names lists objects, or nothing if the cluster does not answer at once.
func (t *target) names(ctx context.Context, kind kube.Kind) []string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	api, namespace, err := t.connect(ctx)
	if err != nil {
		return nil
	}
	if !api.Kinds().Namespaced(kind) {
		namespace = ""
	}
	objects, _ := api.List(ctx, kind, kube.Query{Namespace: namespace})
	var names []string
	for _, obj := range objects {
		names = append(names, text.Line(obj.GetName()))
	}
	return names
}

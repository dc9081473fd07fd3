package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/policyfile"
)

func (p *process) policy() *cobra.Command {
	t := &target{process: p}
	var schema bool
	cmd := &cobra.Command{
		Use:   "policy [FILE]",
		Short: "Check a policy, and print it with the defaults filled in",
		Example: p.examples(
			"The built-in policy, as a start for your own", "policy > policy.yaml",
			"Every mistake in a policy", "policy policy.yaml",
			"A JSON Schema for your editor", "policy --schema > policy.schema.json"),
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if schema {
				data, err := config.Schema()
				if err == nil {
					_, err = fmt.Fprintf(p.out, "%s\n", data)
				}
				return err
			}
			if len(args) > 0 {
				t.policyFile = args[0]
			}
			policy, err := t.policyToPrint()
			if err != nil {
				return err
			}
			encoder := yaml.NewEncoder(p.out)
			encoder.SetIndent(2)
			return encoder.Encode(policy)
		},
	}
	t.bindPolicy(cmd)
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of the policy file")
	return cmd
}

func (t *target) policyToPrint() (*config.Policy, error) {
	if t.policyFile != "-" {
		return config.Load(t.policyPath())
	}
	data, err := io.ReadAll(io.LimitReader(t.in, policyfile.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return config.Parse("standard input", data)
}

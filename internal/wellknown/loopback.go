package wellknown

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	variable     = lazy.Regexp(`\$(?:\(\w+\)|\{\w+\}|\w+)`)
	loopbackPort = lazy.Regexp(`(?:localhost|127\.0\.0\.1|\[::1\])["']?(?:[:/]|\s+(?:-[pP]\s*|--port[= ])?)["']?(\d{2,5})\b`)
)

// hostVariables are those that database clients read by themselves.
var hostVariables = []string{"PGHOST", "MYSQL_HOST"}

// Expanded returns a container whose command has the values that its env spells out in place of their variables.
func Expanded(c corev1.Container) corev1.Container {
	values := map[string]string{}
	for _, env := range c.Env {
		if env.Value != "" {
			values[env.Name] = env.Value
		}
	}
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		words[i] = variable().ReplaceAllStringFunc(word, func(reference string) string {
			if value, ok := values[strings.Trim(reference, "$(){}")]; ok {
				return value
			}
			return reference
		})
	}
	c.Command, c.Args = words, nil
	return c
}

// Loopback reports whether a container's command connects to its own pod, and the port if it spells that out.
func Loopback(c *corev1.Container) (port string, ok bool) {
	command := CommandLine(c)
	if match := loopbackPort().FindStringSubmatch(command); match != nil {
		return match[1], true
	}
	byVariable := !otherHost().MatchString(command) && slices.ContainsFunc(c.Env, func(env corev1.EnvVar) bool {
		return slices.Contains(hostVariables, env.Name) && loopback().MatchString(env.Value)
	})
	return "", byVariable || loopback().MatchString(command)
}

// IsDatabasePort reports whether a port is the default of a database that the known proxies serve.
func IsDatabasePort(port string) bool { return databaseClient().MatchString(port) }

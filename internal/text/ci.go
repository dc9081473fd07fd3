package text

import "strings"

var ciCommands = strings.NewReplacer("##[", `##\u005b`, "##vso[", `##vso\u005b`, "##teamcity[", `##teamcity\u005b`)

// CILog spells out the prefixes by which GitHub Actions, Azure Pipelines and TeamCity take output for
// a command. Indenting a line does not stop them. Encoded JSON decodes to the same value as before.
func CILog(s string) string {
	s = ciCommands.Replace(s)
	var safe strings.Builder
	for line := range strings.Lines(s) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, ":", `\u003a`, 1)
		}
		safe.WriteString(line)
	}
	return safe.String()
}

package messages

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

type flags int

const (
	transient flags = 1 << iota
	generic
)

// example is a message in the wording of its source, with made-up names. The meanings are model-labelled.
type example struct {
	message string
	cause   finding.Cause
	// summary is a part of the summary.
	summary    string
	dependency string
	flags      flags
}

const node = `node "n1"`

var (
	lab = Context{Namespace: "batch", Pod: "load-x7k2p", Node: "n1", Container: "main", Image: "reg.example.com/shop/app:1.2"}

	stageNames = []string{
		Mount: "mount", Pull: "pull", Create: "create", Sandbox: "sandbox", Schedule: "schedule", Admit: "admit",
		Start: "start", Devices: "devices", Reject: "reject", Kill: "kill", Provision: "provision", ScaleUp: "scale-up",
	}
	examples = [][]example{
		Mount: mountExamples, Pull: pullExamples, Create: createExamples,
		Sandbox: sandboxExamples, Schedule: scheduleExamples, Admit: admitExamples,
		Start: startExamples, Devices: devicesExamples, Reject: rejectExamples, Kill: killExamples,
		Provision: provisionExamples, ScaleUp: scaleUpExamples,
	}
)

func eachExample(yield func(Stage, example) bool) {
	for stage, list := range examples {
		for _, e := range list {
			if !yield(Stage(stage), e) {
				return
			}
		}
	}
}

func TestEachMessageHasItsMeaning(t *testing.T) {
	for stage, e := range eachExample {
		t.Run(stageNames[stage]+"/"+e.summary, func(t *testing.T) {
			got := Read(stage, e.message, lab, nil)
			assert.Equal(t, e.cause, got.Cause, e.message)
			assert.Contains(t, got.Summary, e.summary, e.message)
			assert.Equal(t, e.dependency, got.Dependency, e.message)
			assert.Equal(t, e.flags&transient != 0, got.Transient, "transient: %s", e.message)
			assert.Equal(t, e.flags&generic != 0, got.Generic, "generic: %s", e.message)
		})
	}
}

func TestEveryRowHasAnExample(t *testing.T) {
	hit := map[*row]bool{}
	for stage, e := range eachExample {
		_, r := tables[stage].read(e.message, lab)
		hit[r] = true
	}
	for stage, table := range tables {
		for i := range table.rows {
			assert.True(t, hit[&table.rows[i]], "%s: %q", stageNames[stage], table.rows[i].summary)
		}
		assert.True(t, hit[&table.fallback], "%s: an unknown message", stageNames[stage])
	}
}

// A pattern that quotes a literal name, say, could never match, as names are masked.
func TestEveryPatternCanMatch(t *testing.T) {
	all := slices.Concat(transientErrors, waitingWords, faultWords, ruleWords, specWords)
	for _, table := range tables {
		all = slices.Concat(all, table.nameCaptures, table.prefixes, table.knownLinks)
		for _, r := range slices.Concat(table.rows, nodeReasons) {
			all = append(all, r.patterns...)
		}
	}
	for _, p := range all {
		sample := placeholder().ReplaceAllString(strings.TrimSuffix(strings.TrimPrefix(string(p), "^"), "$"), "7")
		_, found := p.find(normalize(sample, nil))
		assert.True(t, found, p)
	}
}

func TestTheWordsReadWellWithAndWithoutContext(t *testing.T) {
	gap := regexp.MustCompile(`""|  | [,:]|\$[a-z]|[:, ]$|[^.]\.$`)
	for stage, e := range eachExample {
		for _, ctx := range []Context{lab, {}} {
			got := Read(stage, e.message, ctx, nil)
			assert.NotEmpty(t, got.Fix, e.message)
			assert.NotRegexp(t, gap, got.Summary)
			assert.NotRegexp(t, gap, got.Fix)
			assert.Regexp(t, `^$|^[A-Za-z ]+ ".+"$`, got.Dependency)
			for _, command := range got.Commands {
				assert.NotContains(t, command, "''")
			}
		}
	}
}

func TestAMissingSecretIsToldInFull(t *testing.T) {
	assert.Equal(t, Meaning{
		Cause:      VolumeSourceMissing,
		Summary:    `volume "creds" needs Secret "warehouse-creds", which does not exist`,
		Fix:        `create Secret "warehouse-creds" in namespace "batch", or correct the name`,
		Commands:   []string{"kubectl -n batch get secrets"},
		Dependency: `Secret "warehouse-creds"`,
		Volume:     "creds",
		Missing:    finding.Ref{Kind: "Secret", Name: "warehouse-creds"},
	}, Read(Mount, setUp+`secret "warehouse-creds" not found`, lab, nil))
}

func TestMissingNamesOnlyWhatIsAbsentFromThePodsNamespace(t *testing.T) {
	for _, tt := range []struct {
		stage   Stage
		message string
		want    finding.Ref
	}{
		{Create, `couldn't find key a in ConfigMap batch/conf`, finding.Ref{Kind: "ConfigMap", Name: "conf"}},
		{Schedule, `persistentvolumeclaim "data" not found`, finding.Ref{Kind: "PersistentVolumeClaim", Name: "data"}},
		{Admit, forbidden + `error looking up service account batch/sa: serviceaccount "sa" not found`, finding.Ref{Kind: "ServiceAccount", Name: "sa"}},
		{Schedule, `persistentvolumeclaim "data" is being deleted`, finding.Ref{}},
		{Mount, setUp + `references non-existent secret key: a`, finding.Ref{}},
		{Mount, setUp + `failed to find the secret a in the namespace vault with error: secrets "a" not found`, finding.Ref{}},
	} {
		assert.Equal(t, tt.want, Read(tt.stage, tt.message, lab, nil).Missing, tt.message)
	}
}

func TestAWaitingMessageNamesItsImageWithoutContext(t *testing.T) {
	assert.Equal(t, image, Read(Pull, absent, Context{}, nil).Dependency)
	assert.Equal(t, registry, Read(Pull, source+manifest+"unauthorized", Context{}, nil).Dependency)
	assert.Empty(t, Read(Pull, "manifest unknown", Context{}, nil).Dependency)
}

func TestASymptomOfATransientFaultKeepsAnyMessageFromBeingPermanent(t *testing.T) {
	for stage, e := range eachExample {
		if !permanent(e.cause) {
			continue
		}
		for _, symptom := range []string{
			"context deadline exceeded", "429 Too Many Requests", "status: 503 Slow", "lookup x: no such host", "unexpected EOF",
			"failed to sync secret cache", `object "a"/"b" not registered`, "name is reserved", "your token has expired",
			`{"errors":[{"code":"TOOMANYREQUESTS"}]}`,
		} {
			for _, mixed := range []string{e.message + ": " + symptom, symptom + ": " + e.message} {
				assert.Equal(t, tables[stage].fallbackCause, Read(stage, mixed, lab, nil).Cause, mixed)
			}
		}
	}
}

func TestNamesDoNotSwayTheMeaning(t *testing.T) {
	for _, name := range []string{"not-found", "unauthorized", "denied", "timeout", "toomanyrequests", "eof", "429", "403", "503", "x509", "tls"} {
		rename := strings.NewReplacer("shop/app", name+"/"+name, "1.2", name, `"creds"`, `"`+name+`"`, `"load-x7k2p"`, `"`+name+`"`)
		for stage, e := range eachExample {
			ctx := lab
			ctx.Image = rename.Replace(ctx.Image)
			got := Read(stage, rename.Replace(e.message), ctx, nil)
			assert.Equal(t, e.cause, got.Cause, rename.Replace(e.message))
			assert.Equal(t, e.flags&transient != 0, got.Transient, rename.Replace(e.message))
		}
	}
}

func TestACutMessageIsNeverPermanent(t *testing.T) {
	long := func(size int) string { return failed + anonymous + strings.Repeat(": unknown", size/9+1) }
	custom := []policy.Message{policyRule(ImageUnavailable, "401", "", "")}

	assert.Equal(t, ImageUnavailable, Read(Pull, long(maxMessage/2), lab, nil).Cause)
	assert.Equal(t, ImagePullFailing, Read(Pull, long(maxMessage)+": i/o timeout", lab, nil).Cause)
	assert.Equal(t, ImagePullFailing, Read(Pull, long(maxMessage)+": i/o timeout", lab, custom).Cause)
	assert.Equal(t, ImagePullFailing, Read(Pull, failed+anonymous+" ...", lab, nil).Cause)

	sources := func(n int) string {
		return setUp + "[" + strings.Repeat(`secret "a" not found, `, n-1) + `secret "b" not found]`
	}
	assert.Equal(t, VolumeSourceMissing, Read(Mount, sources(maxParts), lab, nil).Cause)
	assert.Equal(t, VolumeFailing, Read(Mount, sources(maxParts+1), lab, nil).Cause)
}

func TestAnUnknownMessageIsExplainedByItsEnd(t *testing.T) {
	for stage, want := range map[Stage]finding.Cause{
		Mount: VolumeFailing, Pull: ImagePullFailing, Create: NotStarting, Sandbox: SandboxFailing,
		Schedule: Unschedulable, Admit: PodsDelayed, Stage(99): NotStarting,
	} {
		got := Read(stage, strings.Repeat("a wrapper: ", 100)+"the \x1b[0m] cause.", lab, nil)
		assert.Equal(t, want, got.Cause)
		assert.True(t, strings.HasSuffix(got.Summary, `a wrapper: the \x1b[0m] cause`), got.Summary)
		assert.Less(t, len(got.Summary), 300)
		assert.False(t, got.Generic)
		assert.True(t, Read(stage, "", lab, nil).Generic)
	}
}

func policyRule(cause finding.Cause, match, summary, fix string) policy.Message {
	return policy.Message{Cause: cause, Match: policy.Regexp{Compiled: regexp.MustCompile(match)}, Summary: summary, Fix: fix}
}

func TestAPolicysPatternGoesFirst(t *testing.T) {
	extra := []policy.Message{
		policyRule(VolumeFailing, `secret "(?P<name>issued-.*)" not found`, "${name} is being issued", "wait for ${name}"),
		policyRule(VolumeRefused, `issued-`, "", ""),
		policyRule(ImageUnavailable, `QPS`, "", ""),
		policyRule(PodsRefused, `^Error creating: odd`, "", ""),
		policyRule(ClaimMissing, `^.*no claim (?P<claim>\S+)`, "", ""),
	}

	got := Read(Mount, setUp+`secret "issued-late" not found`, lab, extra)
	assert.Equal(t, VolumeFailing, got.Cause)
	assert.Equal(t, "issued-late is being issued", got.Summary)
	assert.Equal(t, "wait for issued-late", got.Fix)
	assert.Equal(t, "creds", got.Volume)
	assert.Equal(t, `Secret "issued-late"`, got.Dependency)

	assert.Equal(t, VolumeSourceMissing, Read(Mount, setUp+`secret "db" not found`, lab, extra).Cause, "no match")
	assert.Equal(t, ContainerConfig, Read(Create, `secret "issued-late" not found`, lab, extra).Cause, "another stage")
	assert.Equal(t, PodsRefused, Read(Admit, "Error creating: odd", lab, extra).Cause, "written with the prefix")

	got = Read(Pull, "pull QPS exceeded", lab, extra)
	assert.Equal(t, ImageUnavailable, got.Cause)
	assert.False(t, got.Transient)
	assert.Contains(t, got.Summary, "limiting")

	for _, stage := range []Stage{Schedule, Mount} {
		got = Read(stage, "no claim data", lab, extra)
		assert.Equal(t, ClaimMissing, got.Cause)
		assert.Equal(t, finding.Ref{Kind: "PersistentVolumeClaim", Name: "data"}, got.Missing)
	}
}

func belongsTo(stage Stage, cause finding.Cause) bool {
	if stage > Admit {
		return !permanent(cause) && !triedOn(stage, cause)
	}
	return triedOn(stage, cause)
}

func TestEachCauseBelongsToTheStageThatGivesIt(t *testing.T) {
	for stage, e := range eachExample {
		assert.True(t, belongsTo(stage, e.cause), "%s in %s", e.cause, stageNames[stage])
	}
	_, ok := StageOf("crash-loop")
	assert.False(t, ok)
}

func TestCommandsQuoteWhatTheyCapture(t *testing.T) {
	got := Read(Create, `couldn't find key a in Secret batch/--x;$(id)'`, lab, nil)
	require.Equal(t, ContainerConfig, got.Cause)
	assert.Equal(t, []string{`kubectl -n batch describe secret 'x;$(id)'\'''`}, got.Commands)
}

func FuzzRead(f *testing.F) {
	for stage, e := range eachExample {
		f.Add(uint8(stage), e.message, "n1")
	}
	f.Add(uint8(Mount), setUp+"mkdir /x: no", "a'; $(id) `id`\n\x1b[2J%s")
	// Words of harmless characters, single-quoted text and escaped quotes: nothing that a shell would run or expand.
	inert := regexp.MustCompile(`^kubectl(?: (?:[A-Za-z0-9_@%+=:,./-]|'[^']*'|\\')+)+$`)
	control := regexp.MustCompile(`\p{Cc}`)

	f.Fuzz(func(t *testing.T, number uint8, message, name string) {
		stage := Stage(int(number) % len(examples))
		got := Read(stage, message, Context{Namespace: name, Pod: name, Node: name, Container: name, Image: name}, nil)

		require.True(t, belongsTo(stage, got.Cause), got.Cause)
		require.NotEmpty(t, got.Summary)
		require.False(t, permanent(got.Cause) && got.Transient)
		require.NotRegexp(t, control, fmt.Sprint(got.Summary, got.Fix, got.Dependency, got.Commands))
		for _, command := range got.Commands {
			require.Regexp(t, inert, command)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for stage, list := range examples {
		b.Run(stageNames[stage], func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				Read(Stage(stage), list[i%len(list)].message, lab, nil)
			}
		})
	}
	b.Run("longest", func(b *testing.B) {
		message := failed + strings.Repeat(anonymous+", ", 1000)
		for b.Loop() {
			Read(Pull, message, lab, nil)
		}
	})
}

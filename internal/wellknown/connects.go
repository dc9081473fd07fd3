package wellknown

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lazy"
)

// Target is what an init container shows a sign of connecting to.
type Target string

// The targets. A database is on the network too.
const (
	NoTarget Target = "none"
	Network  Target = "network"
	// LocalDatabase is a database that a proxy in the pod would serve.
	LocalDatabase Target = "database"
)

var (
	loopback       = lazy.Regexp(`\blocalhost\b|\b127\.0\.0\.1\b|\[::1\]|/cloudsql\b`)
	databaseClient = lazy.Regexp(`\b(pg_isready|psql|mysqladmin|mysql|mariadb|sqlcmd|flyway|liquibase|alembic|migrate)\b|` +
		`\bdb\s+(check|upgrade|init)|\b(5432|3306|1433)\b`)
	databaseName  = lazy.Regexp(`(^|-)(db|database|sql|cloudsql|pg|postgres(ql)?|mysql|migrat[a-z]+|proxy)(-|$)`)
	networkClient = lazy.Regexp(`\b(nc|ncat|curl|wget|redis-cli|mongosh|grpc_health_probe|wait-for(-it)?|gsutil|gcloud|aws|kubectl)\b|` +
		`\b(tcp|https?)://|/dev/tcp/`)
	// otherHost is a host that is spelled out. One in a variable may be the loopback.
	otherHost = lazy.Regexp(`(\s-h\s*|--host[= ]|\bnc\s+(-\S+\s+(\d+\s+)?)*|\bwait-for(-it)?(\.sh)?\s+|://([^\s/@]*@)?)["']?(\d+\.\d|[a-zA-Z])`)
	fileTest  = lazy.Regexp(`(\[|\btest)\s+(!\s+)?-[edfsrx]\s|file://|\bsleep\s+\d+\s*$`)
	// givesUp matches a script that may end well without what it waits for.
	givesUp = lazy.Regexp(`\|\|\s*(true|:|exit 0|echo)|\b(timeout|seq|break)\b|\s-(lt|le|ge|gt)\s`)
)

// TargetOf returns what an init container connects to, by its command or else by its name.
// A recording has the annotation Connects in place of the command.
func TargetOf(pod *corev1.Pod, c *corev1.Container) Target {
	for _, pair := range List(pod.Annotations[Connects]) {
		if target, ok := strings.CutPrefix(pair, c.Name+"="); ok {
			return Target(target)
		}
	}
	if givesUp().MatchString(CommandLine(c)) && !hasFailed(pod, c.Name) {
		return NoTarget
	}
	return Tries(pod, c)
}

// Tries returns what an init container tries to connect to, even if it can do without.
func Tries(pod *corev1.Pod, c *corev1.Container) Target {
	command := CommandLine(c)
	database, network := databaseClient().MatchString(command), networkClient().MatchString(command)
	switch {
	case loopback().MatchString(command):
		// A sidecar that starts earlier listens on the loopback too.
		if database || databaseName().MatchString(c.Name) || !followsSidecar(pod, c.Name) {
			return LocalDatabase
		}
		return NoTarget
	case otherHost().MatchString(command):
		return Network
	case database:
		return LocalDatabase
	case !network && fileTest().MatchString(command):
		return NoTarget
	case databaseName().MatchString(c.Name):
		return LocalDatabase
	case network:
		return Network
	default:
		return NoTarget
	}
}

func hasFailed(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Status.InitContainerStatuses, func(status corev1.ContainerStatus) bool {
		exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return status.Name == name && exit != nil && exit.ExitCode != 0
	})
}

func followsSidecar(pod *corev1.Pod, name string) bool {
	for _, c := range pod.Spec.InitContainers {
		if c.Name == name {
			break
		}
		if c.RestartPolicy != nil {
			return true
		}
	}
	return false
}

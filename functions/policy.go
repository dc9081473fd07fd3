package functions

import (
	"net"
	"strings"

	"go.uber.org/zap/zapcore"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/installed"
	"github.com/unstick/unstick/internal/text"
)

// followInstalled reads the policy from the cluster's ConfigMap, if the function runs outside that cluster or has no file.
// The installed function has that policy mounted, and so needs no right to a ConfigMap.
func (f *Function) followInstalled(env map[string]string) {
	ownCluster := net.JoinHostPort(env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"])
	if policyPath(env) != "" && strings.HasSuffix(f.api.Host(), "://"+ownCluster) {
		return
	}
	levels := map[installed.Level]zapcore.Level{
		installed.Info: zapcore.InfoLevel, installed.Warning: zapcore.WarnLevel, installed.Error: zapcore.ErrorLevel,
	}
	follower := &installed.Follower{
		Cluster: f.api, Parse: config.Parse, Local: f.policy, Path: policyPath(env),
		OnChange: func(status installed.Status) {
			f.log.Logw(levels[status.Level], "The policy in use", "policy", text.Line(status.Message))
		},
	}
	f.policy = follower.Policy
}

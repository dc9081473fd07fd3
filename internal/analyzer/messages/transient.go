package messages

import "slices"

// The symptoms of a transient fault. Wherever one stands in a message,
// no row with a permanent cause applies. Rows also use these lists to name the fault.
var (
	dnsErrors = []pattern{
		"no such host", "server misbehaving", "temporary failure in name resolution", "name or service not known",
		"failed to resolve server", "could not resolve address", "could not resolve host",
	}
	networkErrors = slices.Concat(dnsErrors, []pattern{
		"connection refused", "connection reset by peer", "connection reset", "connection timed out", "i/o timeout",
		"TLS handshake timeout", "no route to host", "network is unreachable", "host is down", "broken pipe",
		"Client.Timeout exceeded", "timeout awaiting response headers", "unexpected EOF", "EOF", "GOAWAY",
		"stream error", "connection lost", "use of closed network connection", "proxyconnect tcp", "dial tcp",
		"dial udp",
	})
	timeouts = []pattern{
		"deadline exceeded", "DeadlineExceeded", "timed out", "timeout", "time-out",
		"context canceled", "context cancelled", "request canceled", "code = Canceled",
	}
	rateLimits = []pattern{
		"toomanyrequests", "too many requests", "rate limit", "rate limited", "rate-limited", "ratelimit",
		"rate exceeded", "rateLimitExceeded", "RequestLimitExceeded", "ThrottlingException", "throttling", "throttled",
		"slow down", "SlowDown", "QPS exceeded", "data limit exceeded", "over the account limit", "quota exceeded",
		"quota has been exceeded", "{}: 429 {}", "{}: 429$", "status 429", "code 429", "HTTP 429", "error 429",
		"StatusCode: 429", "StatusCode=429",
	}
	serverErrors = []pattern{
		"internal server error", "bad gateway", "service unavailable", "gateway timeout", "gateway time-out",
		"{}: 5## {}", "{}: 5##$", "status 5##", "code 5##", "HTTP 5##", "error 5##", "StatusCode: 5##",
		"StatusCode=5##",
	}
	expiredTokens = []pattern{
		"token has expired", "token is expired", "token expired", "expired token", "ExpiredToken",
		"ExpiredTokenException", "credentials have expired", "token included in the request is expired",
	}
	staleCaches = []pattern{
		"failed to sync {} cache", "couldn't propagate object cache", "object {...} not registered",
	}
	nodeFull      = []pattern{"no space left on device", "disk quota exceeded"}
	nodeExhausted = []pattern{
		"too many open files", "cannot allocate memory", "resource temporarily unavailable", "input/output error",
	}

	transientErrors = slices.Concat(
		networkErrors, timeouts, rateLimits, serverErrors, expiredTokens, staleCaches, nodeFull, nodeExhausted,
		[]pattern{
			"unavailable", "code = Aborted", "code = ResourceExhausted", "internal error", "InternalError",
			"etcdserver", "try again", "retry later", "please retry", "temporarily", "temporary", "in progress",
			"maintenance", "device or resource busy", "x509", "tls: {}", "error getting credentials",
			"name is reserved", "is reserved for",
		})
)

func looksTransient(msg normalized) bool {
	_, found := findAny(transientErrors, msg)
	return found
}

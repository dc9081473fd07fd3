package airflow

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/policy"
)

// version is Airflow's major version, which is one more than its API's.
type version int

const (
	airflow2 version = 2
	airflow3 version = 3
)

func (v version) api() string { return fmt.Sprintf("/api/v%d", v-1) }

// session is what the files and the server said at one moment. Once open, it never changes.
type session struct {
	base          string
	http          *http.Client
	version       version
	authorization string
	secrets       secrets
}

func open(ctx context.Context, conn policy.Airflow) (*session, error) {
	base, err := baseURL(conn.URL)
	if err != nil {
		return nil, err
	}
	login, err := readCredentials(conn.CredentialsFile)
	if err != nil {
		return nil, err
	}
	client, err := httpClient(conn)
	if err != nil {
		return nil, err
	}
	s := &session{base: base, http: client, version: version(conn.Version), secrets: login.secrets()}
	if err := s.authorize(ctx, login); err != nil {
		client.CloseIdleConnections()
		// Flattened, so that a 404 or 409 from here cannot pass for an answer about a task.
		if _, ok := errors.AsType[*statusError](err); ok {
			err = errors.New(err.Error())
		}
		return nil, s.secrets.hide(err)
	}
	return s, nil
}

func (s *session) authorize(ctx context.Context, login credentials) (err error) {
	if login.token != "" {
		// A hosted Airflow wants it even for the version.
		s.authorization = "Bearer " + login.token
	}
	switch s.version {
	case airflow2, airflow3:
	case 0:
		if s.version, err = s.detect(ctx); err != nil {
			return fmt.Errorf("ask for the version: %w", err)
		}
	default:
		return fmt.Errorf("the version is %d, and must be 2 or 3", s.version)
	}
	switch {
	case login.token != "":
	case s.version == airflow2:
		s.authorization = "Basic " + login.basic()
	default:
		token, err := s.logIn(ctx, login)
		if err != nil {
			return fmt.Errorf("log in: %w", err)
		}
		s.authorization, s.secrets = "Bearer "+token, append(s.secrets, token)
	}
	return nil
}

func (s *session) detect(ctx context.Context) (version, error) {
	var faults []string
	for _, v := range []version{airflow3, airflow2} {
		path := v.api() + "/version"
		body, err := s.send(ctx, request{method: http.MethodGet, path: path})
		if _, answered := errors.AsType[*statusError](err); err != nil && !answered {
			return 0, err
		}
		var release string
		if err == nil {
			release, err = readRelease(body)
		}
		if err == nil {
			if strings.HasPrefix(release, fmt.Sprintf("%d.", v)) {
				return v, nil
			}
			err = fmt.Errorf("the answer names no version %d", v)
		}
		faults = append(faults, path+": "+err.Error())
	}
	return 0, errors.New(strings.Join(faults, "; "))
}

func (s *session) logIn(ctx context.Context, login credentials) (string, error) {
	body, err := s.send(ctx, request{http.MethodPost, "/auth/token", struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}{login.username, login.password}})
	if refusal, ok := errors.AsType[*statusError](err); ok {
		// It may quote the password, in a spelling that hide does not know.
		refusal.detail = ""
	}
	if err != nil {
		return "", err
	}
	var grant struct {
		Token string `json:"access_token"`
	}
	if err := decode(body, &grant); err != nil {
		return "", err
	}
	if !isToken(grant.Token) {
		return "", errors.New("the answer holds no access_token")
	}
	return grant.Token, nil
}

// baseURL never quotes raw, which may hold a password.
func baseURL(raw string) (string, error) {
	u, ok := httpclient.ParseURL(raw)
	switch {
	case !ok:
		return "", errors.New("the url is not an http or https URL")
	case u.User != nil:
		return "", errors.New("the url holds credentials, which belong in the credentialsFile")
	case strings.ContainsAny(raw, "?#"):
		return "", errors.New("the url has a query or a fragment")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func httpClient(conn policy.Airflow) (*http.Client, error) {
	var roots *x509.CertPool
	if conn.CAFile != "" {
		pem, err := os.ReadFile(conn.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the caFile: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the caFile %s holds no PEM certificate", conn.CAFile)
		}
	}
	return httpclient.New(time.Duration(conn.Timeout), roots), nil
}

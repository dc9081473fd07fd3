package airflow

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/unstick/unstick/internal/lazy"
)

// ignoresMapIndex matches the releases that fail every instance of a mapped task when asked to fail one,
// with their candidates and vendors' builds, such as 3.1.0rc1 and 3.1.1+vendor.2.
var ignoresMapIndex = lazy.Regexp(`^3\.1\.[01](?:\D|$)`)

// CanFailMapped returns nil if this Airflow is known to fail one instance of a mapped task and leave
// the others. It asks each time, as a session can outlive an upgrade.
func (c *Client) CanFailMapped(ctx context.Context) error {
	s, _, err := c.session(ctx)
	if err != nil || s.version == airflow2 {
		return err
	}
	var release string
	_, err = c.call(ctx,
		func(v version) request { return request{method: http.MethodGet, path: v.api() + "/version"} },
		func(_ version, body []byte) (err error) {
			release, err = readRelease(body)
			return err
		})
	switch {
	case err != nil:
		// Not wrapped: it must not pass for an answer about a task, or for a write that may have been applied.
		return fmt.Errorf("the version of Airflow is not known: %s", err.Error())
	case release == "":
		return errors.New("the version of Airflow is not known: the answer names none")
	case ignoresMapIndex().MatchString(release):
		return errors.New("this Airflow is 3.1.0 or 3.1.1, which would fail every instance of the mapped task")
	default:
		return nil
	}
}

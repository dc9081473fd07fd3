package wellknown

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestOnlyWhatDoesNothingElseIsAWait(t *testing.T) {
	for _, row := range []struct {
		name, script string
		want         bool
	}{
		{"wait-for-airflow-migrations", "", true},
		{"check-db", "", true},
		{"first", "until nc -z db 5432; do sleep 1; done", true},
		{"first", "while ! pg_isready; do sleep 1; done;", true},
		{"first", "airflow db check-migrations", true},
		{"first", "/wait-for-it.sh db:5432", true},

		{"download", "curl -O http://data", false},
		{"waitress-config", "", false},
		{"wait-and-migrate", "", false},
		{"first", "until nc -z db 5432; do sleep 1; done; ./migrate", false},
		{"first", "/wait-for-it.sh db:5432 -- ./restore", false},
		{"wait-for-db", "until nc -z db 5432; do sleep 1; done && ./restore", false},
		{"wait-for-db", "until nc -z db 5432; do sleep 1; done; echo up", true},
	} {
		container := &corev1.Container{Name: row.name, Command: []string{"sh", "-c"}, Args: []string{row.script}}
		assert.Equal(t, row.want, IsWait(&corev1.Pod{}, container), "%s: %s", row.name, row.script)
	}
}

package wellknown

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestTargetOf(t *testing.T) {
	for _, test := range []struct {
		name, command string
		want          Target
	}{
		{"wait", "until nc 127.0.0.1 5432 </dev/null; do sleep 2; done", LocalDatabase},
		{"wait", "until pg_isready -h $DB_HOST; do sleep 2; done", LocalDatabase},
		{"check", "airflow db check-migrations", LocalDatabase},
		{"wait-for-db", "", LocalDatabase},
		{"wait-for-db", "until nc -z -w 2 mysql.shop 3306; do sleep 2; done", Network},
		{"wait", "until curl -f http://api/health; do sleep 2; done", Network},
		{"wait", "until gsutil ls $EXPORT; do sleep 2; done", Network},
		{"wait-for-db", "until [ -f /dump/db.sql ]; do sleep 2; done", NoTarget},
		{"wait-for-db", "timeout 1200 sh -c 'until nc localhost 5432; do sleep 1; done' || true", NoTarget},
		{"wait-for-input", "", NoTarget},
	} {
		c := &corev1.Container{Name: test.name, Command: []string{"sh", "-c", test.command}}
		assert.Equal(t, test.want, TargetOf(&corev1.Pod{}, c), "%s: %s", test.name, test.command)
	}
}

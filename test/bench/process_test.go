//go:build e2e

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/test/lab"
)

// usage is what a command took.
type usage struct {
	wall, cpu time.Duration
	peakMiB   float64
	// output is the file that has what it printed.
	output string
}

// measure runs a command, which must succeed.
func measure(b *testing.B, argv []string) usage {
	b.Helper()
	used := usage{output: filepath.Join(b.TempDir(), "output")}
	output, err := os.Create(used.output)
	require.NoError(b, err)
	defer output.Close()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = output, &stderr
	began := time.Now()
	require.NoError(b, cmd.Start())
	used.peakMiB = peakUntil(cmd.Process, func() {
		err = cmd.Wait()
		used.wall = time.Since(began)
	})
	require.NoError(b, err, "%s: %s", argv[0], &stderr)
	used.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return used
}

// peakUntil returns the most memory that a process has had resident by the time that end has ended it.
// The peak that wait reports will not do, as Linux starts it at the peak of the parent.
func peakUntil(process *os.Process, end func()) float64 {
	peak, ended, result := memory(process, "VmHWM"), make(chan struct{}), make(chan float64, 1)
	go func() {
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				peak = max(peak, memory(process, "VmHWM"))
			case <-ended:
				result <- peak
				return
			}
		}
	}()
	func() {
		defer close(ended)
		end()
	}()
	return <-result
}

func (u usage) figures() figures {
	return figures{"s": u.wall.Seconds(), "cpu-s": u.cpu.Seconds(), "peak-MiB": u.peakMiB}
}

func (u usage) decode(b *testing.B, into any) {
	b.Helper()
	output, err := os.ReadFile(u.output)
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(output, into))
}

// findings reads the output of a scan, which must have judged everything.
func (u usage) findings(b *testing.B) []finding.Finding {
	b.Helper()
	var report finding.Report
	u.decode(b, &report)
	require.Empty(b, report.Errors)
	require.False(b, report.Unfinished)
	return report.Findings
}

// memory returns a field of a process's status in MiB, or zero if the process has ended.
func memory(process *os.Process, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kiB float64
	_, _ = fmt.Sscan(value, &kiB)
	return kiB / 1024
}

// cpuTime returns how long all threads of a process have run, in the kernel too.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	b.Helper()
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	require.NoError(b, err)
	require.NotEmpty(b, threads)
	for _, thread := range threads {
		stat, err := os.ReadFile(thread)
		require.NoError(b, err)
		var ran time.Duration
		_, err = fmt.Sscan(string(stat), &ran)
		require.NoError(b, err)
		total += ran
	}
	return total
}

// buildBaseline builds one of the servers under baseline, the way in which the image is built.
func buildBaseline(b *testing.B, name string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	cmd := exec.Command("go", "build", "-C", lab.Path("test", "bench"), "-tags", "e2e", "-trimpath", "-ldflags", "-s -w", "-o", path, "./baseline/"+name)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
	return path
}

// server is a process that listens on loopback.
type server struct {
	url     string
	process *os.Process
	started time.Time
	stop    func()
}

// startServer runs a command with a free address as its last argument, and returns as soon as it listens.
func startServer(b *testing.B, argv ...string) *server {
	b.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	address := free.Addr().String()
	require.NoError(b, free.Close())
	cmd := exec.Command(argv[0], append(argv[1:len(argv):len(argv)], address)...)
	s := &server{url: "http://" + address, started: time.Now()}
	require.NoError(b, cmd.Start())
	s.process, s.stop = cmd.Process, func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // It may have been stopped.
	b.Cleanup(s.stop)
	for {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			require.NoError(b, conn.Close())
			return s
		}
		require.Less(b, time.Since(s.started), patience, "%s does not listen: %v", argv[0], err)
		time.Sleep(200 * time.Microsecond)
	}
}

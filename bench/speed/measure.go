package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// timings are in milliseconds.
type timings []float64

func (t *timings) add(d time.Duration) { *t = append(*t, d.Seconds()*1000) }

func (t timings) percentile(p int) float64 {
	return slices.Sorted(slices.Values(t))[((len(t)-1)*p+99)/100]
}

func (t timings) String() string {
	return fmt.Sprintf("p50 %.2f ms, p99 %.2f ms", t.percentile(50), t.percentile(99))
}

// timed runs a whole process as an agent runs a hook, and adds its time to into.
func (b *bench) timed(into *timings, input []byte, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir, cmd.Stdin = b.Env, b.Dir, bytes.NewReader(input)
	start := time.Now()
	out, err := cmd.Output()
	into.add(time.Since(start))
	return out, err
}

// process reads a process's counters from /proc.
type process int

func (p process) counter(file, name string) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	found := regexp.MustCompile(`(?m)^` + name + `:\s+(\d+)`).FindSubmatch(text)
	if found == nil {
		return -1
	}
	n, _ := strconv.ParseInt(string(found[1]), 10, 64)
	return n
}

func (p process) megabytes(name string) float64 {
	return float64(p.counter("status", name)) * 1024 / 1e6
}

// bytesRead counts all reads: of transcripts, the database and sockets.
func (p process) bytesRead() int64 { return p.counter("io", "rchar") }

// bytesWritten counts all writes, whether or not they reach the disk.
func (p process) bytesWritten() int64 { return p.counter("io", "wchar") }

func (p process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p))
	for _, path := range threads {
		text, _ := os.ReadFile(path)
		ran, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}

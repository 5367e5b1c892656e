//go:build linux || darwin

package process

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"
)

const reportVariable = "REPORT_CALLER"

func TestMain(m *testing.M) {
	if os.Getenv(reportVariable) == "" {
		os.Exit(m.Run())
	}
	if json.NewEncoder(os.Stdout).Encode(Caller()) != nil {
		os.Exit(1)
	}
}

func TestCallerIsFoundThroughShells(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `sh -c '"$0" || true' "$0" || true`, os.Args[0])
	cmd.Env = append(os.Environ(), reportVariable+"=1")
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var got Process
	if err := json.Unmarshal(output, &got); err != nil || got.ID != os.Getpid() || !slices.Equal(got.Args, os.Args) {
		t.Errorf("got %s, want this test: %v", output, err)
	}
}

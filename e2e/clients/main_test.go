// Package clients runs the real agents, offline, against a scripted model, and
// asserts on what that model receives and what the person sees. .ci/clients
// installs the agents and runs it.
package clients

import (
	"fmt"
	"os"
	"testing"

	"aforesaid/internal/testenv/world"
)

// clientsVariable names the npm prefix that holds the agents.
const clientsVariable = "AFORESAID_TEST_CLIENTS"

func TestMain(m *testing.M) {
	if os.Getenv(clientsVariable) != "" {
		if err := isolate(); err != nil {
			fmt.Fprintln(os.Stderr, "cannot cut the agents off from the network:", err)
			os.Exit(1)
		}
	}
	world.Main(m)
}

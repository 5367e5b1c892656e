// Package doctor checks the whole path from an agent's hook to the record, and
// names the repair for each thing that is wrong.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/config"
	"aforesaid/internal/launch/control"
	"aforesaid/rpc"
)

// The results of a check. Only Fail means that something does not work.
const (
	OK   = "ok"
	Warn = "warn"
	Fail = "fail"
)

// A Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Agent  string `json:"agent,omitempty"`
	Result string `json:"result"`
	Detail string `json:"detail"`
	// Repair is set unless the result is OK.
	Repair string `json:"repair,omitempty"`
}

// A Report is all the findings.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// A checker collects the findings about one daemon.
type checker struct {
	control.Daemon
	checks []Check
	// serving is set if the daemon answers and has no outage.
	serving  bool
	status   rpc.StatusResult
	sessions []rpc.Session
}

// Run makes every check that the earlier ones leave possible.
func Run(ctx context.Context, d control.Daemon) Report {
	c := &checker{Daemon: d}
	// Starting the daemon would hide what these three look for.
	c.checkSettings()
	c.checkPermissions()
	installed := c.checkStartup()

	c.checkDaemon(ctx, installed)
	c.checkHooks(ctx)
	c.checkDelivery()
	if c.serving {
		c.checkWarnings()
		c.checkPauses()
		c.checkRules(ctx)
		c.checkModels()
		c.checkRemotes()
		c.checkRetention()
	}
	return Report{OK: !slices.ContainsFunc(c.checks, func(check Check) bool { return check.Result == Fail }), Checks: c.checks}
}

func (c *checker) pass(name, detail string) {
	c.checks = append(c.checks, Check{Name: name, Result: OK, Detail: detail})
}

func (c *checker) warn(name, detail, repair string) {
	c.checks = append(c.checks, Check{Name: name, Result: Warn, Detail: detail, Repair: repair})
}

func (c *checker) fail(name, detail, repair string) {
	c.checks = append(c.checks, Check{Name: name, Result: Fail, Detail: detail, Repair: repair})
}

// forAgent marks the checks that run adds as being of one agent.
func (c *checker) forAgent(agent string, run func()) {
	first := len(c.checks)
	run()
	for i := first; i < len(c.checks); i++ {
		c.checks[i].Agent = agent
	}
}

func (c *checker) adviseRun(args string) string { return "Run '" + c.Command(args) + "'." }

func (c *checker) checkSettings() {
	if _, err := config.Load(c.Home); err != nil {
		c.fail("settings", err.Error(), "Correct "+c.Home.Path(paths.Settings)+", or the variable that is named.")
		return
	}
	c.pass("settings", "valid")
}

func (c *checker) checkPermissions() {
	if !disk.Exists(c.Home.String()) || runtime.GOOS == "windows" {
		return // the daemon's check has the reason, if there is one
	}
	private := []string{c.Home.String()}
	// What the user has put here is theirs, and the home's own mode covers it.
	for _, entry := range []paths.Entry{paths.Run, paths.Spool, paths.Logs, paths.Index, paths.Database} {
		private = append(private, c.Home.Path(entry))
	}
	for _, path := range private {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			c.fail("permissions", fmt.Sprintf("other users can use %s (mode %o)", path, info.Mode()&fs.ModePerm),
				"Run: chmod -R go-rwx "+term.Quote(c.Home.String()))
			return
		}
	}
	c.pass("permissions", c.Home.String()+" is private")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

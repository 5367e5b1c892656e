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
	"strings"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/config"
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

// Options say what to examine.
type Options struct {
	Home paths.Home
	// Connect returns a client of the daemon, which it starts if need be.
	Connect func(context.Context) (*rpc.Client, error)
	// Command spells one of our commands for this home.
	Command func(words string) string
	// OnDemand is the program that hooks start, if any.
	OnDemand string
}

type exam struct {
	Options
	checks []Check
	// serving is set once the daemon has given its status.
	serving  bool
	status   rpc.StatusResult
	sessions []rpc.Session
}

// Run makes every check that the earlier ones leave possible.
func Run(ctx context.Context, opts Options) Report {
	e := &exam{Options: opts}
	// Starting the daemon would hide what these three look for.
	e.checkSettings()
	e.checkPermissions()
	installed := e.checkStartup()

	e.checkDaemon(ctx, installed)
	e.checkHooks(ctx)
	e.checkDelivery()
	if e.serving {
		e.checkWarnings()
		e.checkPauses()
		e.checkModels()
		e.checkRetention()
	}
	return Report{OK: !slices.ContainsFunc(e.checks, func(c Check) bool { return c.Result == Fail }), Checks: e.checks}
}

func (e *exam) pass(name, detail string) {
	e.checks = append(e.checks, Check{Name: name, Result: OK, Detail: detail})
}

func (e *exam) warn(name, detail, repair string) {
	e.checks = append(e.checks, Check{Name: name, Result: Warn, Detail: detail, Repair: repair})
}

func (e *exam) fail(name, detail, repair string) {
	e.checks = append(e.checks, Check{Name: name, Result: Fail, Detail: detail, Repair: repair})
}

// about marks the checks that run adds as being of one agent.
func (e *exam) about(agent string, run func()) {
	first := len(e.checks)
	run()
	for i := first; i < len(e.checks); i++ {
		e.checks[i].Agent = agent
	}
}

func (e *exam) run(words string) string { return "Run '" + e.Command(words) + "'." }

func (e *exam) checkSettings() {
	if _, err := config.Load(e.Home); err != nil {
		e.fail("settings", err.Error(), "Correct "+e.Home.Path(paths.Settings)+", or the variable that is named.")
		return
	}
	e.pass("settings", "valid")
}

func (e *exam) checkPermissions() {
	if _, err := os.Stat(e.Home.String()); err != nil || runtime.GOOS == "windows" {
		return // the daemon's check has the reason, if there is one
	}
	private := []string{e.Home.String()}
	// What the user has put here is theirs, and the home's own mode covers it.
	for _, entry := range []paths.Entry{paths.Run, paths.Spool, paths.Logs, paths.Index, paths.Database} {
		private = append(private, e.Home.Path(entry))
	}
	for _, path := range private {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			e.fail("permissions", fmt.Sprintf("other users can use %s (mode %o)", path, info.Mode()&fs.ModePerm),
				"Run: chmod -R go-rwx "+Quote(e.Home.String()))
			return
		}
	}
	e.pass("permissions", e.Home.String()+" is private")
}

// Quote spells a path for the user's shell.
func Quote(path string) string {
	if runtime.GOOS != "windows" {
		path = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(path)
	}
	return `"` + path + `"`
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/delivery"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/text/plain"
)

// probeTries allows for a hook that gives up on a busy machine, as it should.
const probeTries = 5

func (e *exam) checkHooks(ctx context.Context) {
	reports := agentconfig.Inspect(e.Home)
	// One agent left out may be a choice, and all of them is not, unless events
	// are arriving by some way that we did not set up.
	wired := e.status.Delivery.Delivered.Count > 0 ||
		slices.ContainsFunc(reports, func(r agentconfig.Report) bool { return len(r.Hooks) > 0 && r.OtherHome == "" })
	before := len(e.checks)
	for _, report := range reports {
		// Wiring an agent for some projects alone is a choice too.
		elsewhere := func(r agentconfig.Report) bool { return r.Agent == report.Agent && len(r.Hooks) > 0 }
		if report.Project == "" && report.Err == nil && len(report.Hooks) == 0 && slices.ContainsFunc(reports, elsewhere) {
			continue
		}
		e.about(report.Agent, func() { e.checkAgent(ctx, report, wired) })
	}
	if len(e.checks) == before {
		e.warn("hooks", "no agent with hooks was found", "Start your agent once, then run '"+e.Command("install")+"'.")
	}
	e.checkServers(ctx, reports)
}

func (e *exam) installCommand(report agentconfig.Report) string {
	install := e.Command("install --agent " + report.Agent)
	if report.Project != "" {
		install += " --project=" + Quote(report.Project)
	}
	return install
}

func (e *exam) checkAgent(ctx context.Context, report agentconfig.Report, anyWired bool) {
	const name = "hooks"
	install := e.installCommand(report)
	reinstall := "Run '" + install + "'."
	switch {
	case !agentconfig.HasHooks(report.Agent):
		return
	case report.Err != nil:
		e.fail(name, report.Err.Error(), "Correct "+report.File+", then run '"+install+"'.")
		return
	case len(report.Hooks) == 0 && !report.Present:
		return
	case len(report.Hooks) == 0 && anyWired:
		e.warn(name, "no hooks in "+report.File, reinstall)
		return
	case len(report.Hooks) == 0:
		e.fail(name, "no hooks in "+report.File, reinstall)
		return
	case report.OtherHome != "":
		// Beside hooks of its own, this home may be meant for other agents or profiles.
		finding := e.fail
		if anyWired {
			finding = e.warn
		}
		finding(name, "those in "+report.File+" serve another home, "+report.OtherHome, "To have them serve this one, run '"+install+"'.")
		return
	case len(report.Missing) > 0:
		e.fail(name, strings.Join(report.Missing, ", ")+" missing from "+report.File, reinstall)
	}

	// An agent's hooks tend to fail alike, and are reported together.
	var faults, untrusted []string
	events := map[string][]string{}
	for _, hook := range report.Hooks {
		if hook.Untrusted {
			untrusted = append(untrusted, hook.Event)
		}
		if err := e.prove(ctx, report.Agent, hook); err != nil {
			if events[err.Error()] == nil {
				faults = append(faults, err.Error())
			}
			events[err.Error()] = append(events[err.Error()], hook.Event)
		}
	}
	for _, fault := range faults {
		repair := reinstall
		if strings.HasPrefix(fault, noDaemon) {
			repair = "Repair the daemon first, or run '" + e.Command("service restart") + "'."
		}
		e.fail(name, fmt.Sprintf("%s in %s: %s", strings.Join(events[fault], ", "), report.File, fault), repair)
	}
	if len(untrusted) > 0 {
		e.fail(name, "not trusted, so the agent skips them: "+strings.Join(untrusted, ", "), agentconfig.Advice(report.Agent))
	}
	if len(faults) == 0 {
		e.pass(name, count(len(report.Hooks), "hook")+" in "+report.File+" reached the daemon")
	}
}

const noDaemon = "ran, but did not reach the daemon"

// prove runs a hook's command with a probe in place of a payload.
func (e *exam) prove(ctx context.Context, agent string, hook agentconfig.Hook) error {
	if _, err := os.Stat(hook.Stub); err != nil && filepath.IsAbs(hook.Stub) {
		return fmt.Errorf("dead path: %s is missing", hook.Stub)
	}
	var echo delivery.ProbeReply
	var err error
	for range probeTries {
		echo, err = probe(ctx, agent, hook)
		if err == nil && (echo.Error == "" || !e.serving) || errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case !sameFolder(echo.Home, e.Home.String()):
		return fmt.Errorf("points at another home, %s", echo.Home)
	case echo.Agent != agent && echo.Agent != "generic":
		return fmt.Errorf("speaks the dialect of %s", echo.Agent)
	case echo.Error != "":
		return fmt.Errorf("%s (%s)", noDaemon, echo.Error)
	}
	return nil
}

func probe(ctx context.Context, agent string, hook agentconfig.Hook) (echo delivery.ProbeReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// With no transcript and no prompt, a stub too old to know probes stores nothing either.
	token := rand.Text()
	payload, err := json.Marshal(map[string]string{"hook_event_name": hook.Event, delivery.ProbeKey: token})
	if err != nil {
		return echo, err
	}
	var stdout, stderr bytes.Buffer
	cmd := shell(ctx, agent, hook.Command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(payload), &stdout, &stderr, time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return echo, fmt.Errorf("the command hangs: %w", ctx.Err())
	case err != nil:
		return echo, fmt.Errorf("the command failed: %s", plain.Cut(plain.Line(cmp.Or(stderr.String(), err.Error())), 300))
	case stdout.Len() == 0:
		return echo, errors.New("the command gave no answer: its program is outdated or cannot run, or an argument is wrong")
	case json.Unmarshal(stdout.Bytes(), &echo) != nil || echo.Token != token:
		return echo, fmt.Errorf("the command printed %q, which would reach the agent", plain.Cut(stdout.String(), 100))
	}
	return echo, nil
}

// shell runs a command as the agent would.
func shell(ctx context.Context, agent, command string) *exec.Cmd {
	if runtime.GOOS != "windows" {
		return exec.CommandContext(ctx, "/bin/sh", "-c", command)
	}
	if bash, err := exec.LookPath("bash"); err == nil && agent == "claude" {
		return exec.CommandContext(ctx, bash, "-c", command)
	}
	return exec.CommandContext(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command", command)
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/delivery"
	"aforesaid/internal/install/agentconfig"
	"aforesaid/internal/launch/control"
	"aforesaid/internal/text/plain"
)

// probeTries allows for a hook that gives up on a busy machine, as it should.
const probeTries = 5

func (c *checker) checkHooks(ctx context.Context) {
	reports := agentconfig.Inspect(c.Home)
	// One agent left out may be a choice, and all of them is not, unless events
	// are arriving by some way that we did not set up.
	anyHooks := c.status.Delivery.Delivered.Count > 0 ||
		slices.ContainsFunc(reports, func(r agentconfig.Report) bool { return len(r.Hooks) > 0 && r.OtherHome == "" })
	before := len(c.checks)
	for _, report := range reports {
		// Hooks for some projects alone are a choice too.
		elsewhere := func(r agentconfig.Report) bool { return r.Agent.Name == report.Agent.Name && len(r.Hooks) > 0 }
		if report.Project == "" && report.Err == nil && len(report.Hooks) == 0 && slices.ContainsFunc(reports, elsewhere) {
			continue
		}
		c.forAgent(report.Agent.Name, func() { c.checkAgent(ctx, report, anyHooks) })
	}
	if len(c.checks) == before {
		c.warn("hooks", "no agent with hooks was found", "Start your agent once, then run '"+c.Command("install")+"'.")
	}
	c.checkServers(ctx, reports)
}

func (c *checker) installCommand(report agentconfig.Report) string {
	install := c.Command("install --agent " + report.Agent.Name)
	if report.Project != "" {
		install += " --project=" + term.Quote(report.Project)
	}
	return install
}

// isOlder reports hooks that were installed before there was one for failures.
func isOlder(report agentconfig.Report) bool {
	event := report.Agent.Hooks.FailureEvent
	return event != "" && !slices.ContainsFunc(report.Hooks, func(h agentconfig.Hook) bool { return h.Event == event })
}

func (c *checker) checkAgent(ctx context.Context, report agentconfig.Report, anyHooks bool) {
	const name = "hooks"
	install := c.installCommand(report)
	reinstall := "Run '" + install + "'."
	switch {
	case report.Err != nil:
		c.fail(name, report.Err.Error(), "Correct "+report.File+", then run '"+install+"'.")
		return
	case len(report.Hooks) == 0 && !report.Present:
		return
	case len(report.Hooks) == 0 && anyHooks:
		c.warn(name, "no hooks in "+report.File, reinstall)
		return
	case len(report.Hooks) == 0:
		c.fail(name, "no hooks in "+report.File, reinstall)
		return
	case report.OtherHome != "":
		// Beside hooks of its own, this home may be meant for other agents or profiles.
		finding := c.fail
		if anyHooks {
			finding = c.warn
		}
		finding(name, "those in "+report.File+" serve another home, "+report.OtherHome, "To have them serve this one, run '"+install+"'.")
		return
	case len(report.Missing) > 0:
		c.fail(name, strings.Join(report.Missing, ", ")+" missing from "+report.File, reinstall)
	case report.Outdated:
		c.warn(name, report.File+" was edited, or is from another release", reinstall)
	case isOlder(report):
		c.warn(name, "those in "+report.File+" lack "+report.Agent.Hooks.FailureEvent+", so a failed command is told no known fix", reinstall)
	}

	// An agent's hooks tend to fail alike, and are reported together.
	var faults, untrusted []string
	events := map[string][]string{}
	for _, hook := range report.Hooks {
		if hook.Untrusted {
			untrusted = append(untrusted, hook.Event)
		}
		if err := c.verifyHook(ctx, report.Agent, hook); err != nil {
			if events[err.Error()] == nil {
				faults = append(faults, err.Error())
			}
			events[err.Error()] = append(events[err.Error()], hook.Event)
		}
	}
	for _, fault := range faults {
		repair := reinstall
		if strings.HasPrefix(fault, noDaemon) {
			repair = "Repair the daemon first, or run '" + c.Command("service restart") + "'."
		}
		c.fail(name, fmt.Sprintf("%s in %s: %s", strings.Join(events[fault], ", "), report.File, fault), repair)
	}
	if len(untrusted) > 0 {
		c.fail(name, "not trusted, so the agent skips them: "+strings.Join(untrusted, ", "), report.Agent.Hooks.Advice)
	}
	if len(faults) == 0 {
		c.pass(name, count(len(report.Hooks), "hook")+" in "+report.File+" reached the daemon")
	}
}

const noDaemon = "ran, but did not reach the daemon"

// verifyHook runs a hook's command with a probe in place of a payload.
func (c *checker) verifyHook(ctx context.Context, a agent.Agent, hook agentconfig.Hook) error {
	if err := checkProgram(hook.Stub); err != nil {
		return err
	}
	var reply delivery.ProbeReply
	var err error
	for range probeTries {
		reply, err = probe(ctx, a, hook)
		if err == nil && (reply.Error == "" || !c.serving) || errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case !disk.Same(reply.Home, c.Home.String()):
		return fmt.Errorf("points at another home, %s", reply.Home)
	case reply.Agent != a.Name && reply.Agent != agent.Generic:
		return fmt.Errorf("speaks the dialect of %s", reply.Agent)
	case reply.Error != "":
		return fmt.Errorf("%s (%s)", noDaemon, reply.Error)
	}
	return nil
}

func probe(ctx context.Context, a agent.Agent, hook agentconfig.Hook) (reply delivery.ProbeReply, err error) {
	ctx, cancel := context.WithTimeout(ctx, control.Timeout)
	defer cancel()
	// With no transcript and no prompt, a stub too old to know probes stores nothing either.
	token := rand.Text()
	payload, err := json.Marshal(map[string]string{"hook_event_name": hook.Event, delivery.ProbeKey: token})
	if err != nil {
		return reply, err
	}
	var stdout, stderr bytes.Buffer
	cmd := hook.Cmd(ctx, a)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), &stdout, &stderr
	cmd.WaitDelay = time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return reply, fmt.Errorf("the command hangs: %w", ctx.Err())
	case err != nil:
		return reply, fmt.Errorf("the command failed: %s", failureReason(&stderr, err))
	case stdout.Len() == 0:
		return reply, errors.New("the command gave no answer: its program is outdated or cannot run, or an argument is wrong")
	case json.Unmarshal(stdout.Bytes(), &reply) != nil || reply.Token != token:
		return reply, fmt.Errorf("the command printed %q, which would reach the agent", plain.Cut(stdout.String(), 100))
	}
	return reply, nil
}

// checkProgram fails for an absolute path that leads nowhere.
func checkProgram(path string) error {
	if filepath.IsAbs(path) && !disk.Exists(path) {
		return fmt.Errorf("dead path: %s is missing", path)
	}
	return nil
}

func failureReason(stderr *bytes.Buffer, err error) string {
	return plain.CutLine(cmp.Or(stderr.String(), err.Error()), 300)
}

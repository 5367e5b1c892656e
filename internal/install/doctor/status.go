package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/paths"
	"aforesaid/internal/cli/term"
	"aforesaid/internal/config"
	"aforesaid/internal/install/jsonedit"
	"aforesaid/rpc"
)

// checkRetention says for how much the database is, or will be, the only copy.
func (c *checker) checkRetention() {
	const name = "retention"
	gone := 0
	for _, session := range c.sessions {
		if session.SourceMissing {
			gone++
		}
	}
	if gone > 0 {
		c.pass(name, fmt.Sprintf("%d of %s with no source transcript left; back up %s, the only copy",
			gone, count(len(c.sessions), "session"), c.Home.Path(paths.Database)))
	}
	for _, source := range c.status.Sources {
		keys := agent.Find(source.Agent).Retention
		if !source.Exists || keys.Setting == "" {
			continue
		}
		path := filepath.Join(filepath.Dir(source.Path), "settings.json")
		raw, _ := os.ReadFile(path) // with no file, the defaults apply
		settings, err := jsonedit.Parse(path, raw)
		if err != nil {
			continue // the check of its hooks says so
		}
		policy := describeRetention(keys, settings.Root())
		c.forAgent(source.Agent, func() {
			c.pass(name, fmt.Sprintf("%s (%s in %s); what is stored here stays", policy, keys.Setting, path))
		})
	}
}

// describeRetention says when an agent with these settings deletes transcripts.
func describeRetention(keys agent.Retention, settings jsonedit.Node) string {
	lookUp := func(path string) string {
		node := settings
		for key := range strings.SplitSeq(path, ".") {
			node = node.Key(key)
		}
		return node.Text()
	}
	if lookUp(keys.EnabledKey) == "false" {
		return "keeps its transcripts"
	}
	policy := "deletes its transcripts after " + cmp.Or(lookUp(keys.AgeKey), keys.DefaultAge) + keys.AgeUnit
	if most := lookUp(keys.CountKey); most != "" {
		policy += " or beyond " + most + " sessions"
	}
	return policy
}

// checkWarnings passes on what status says, with format trouble as a failure.
func (c *checker) checkWarnings() {
	var known []string
	if _, err := config.Load(c.Home); err != nil {
		known = strings.Split(err.Error(), "\n")
	}
	understood := true
	for _, warning := range c.status.Warnings {
		drifted := slices.ContainsFunc(c.status.Drifted, func(path string) bool { return strings.HasPrefix(warning, path+":") })
		switch {
		case slices.Contains(known, warning), strings.HasPrefix(warning, rpc.EmbedderWarning):
		case slices.ContainsFunc(c.status.Remotes, func(r rpc.Remote) bool { return warning == r.Warning(r.Trouble) }):
		case slices.Contains(c.status.Harmless, warning):
			c.pass("status", warning)
		case drifted:
			understood = false
			c.fail("formats", warning, "Upgrade aforesaid, run '"+c.Command("install")+"', and keep the file until then.")
		case strings.Contains(warning, "unrecognised transcript format"):
			understood = false
			c.fail("formats", warning, "The agent's format has drifted: upgrade aforesaid, and keep the file until then. If it is no transcript, move it away.")
		case strings.HasPrefix(warning, "capture is held"):
			c.fail("capture", warning, c.heldRepair(warning))
		case strings.HasPrefix(warning, "nothing can be stored"):
			c.fail("status", warning, "Free some space, then run '"+c.Command("sync")+"'.")
		default:
			c.warn("status", warning, "'"+c.Command("status")+"' shows this for as long as it lasts.")
		}
	}
	if understood {
		c.pass("formats", "no unrecognised transcript; "+count(c.status.Sessions, "session")+" stored")
	}
}

// heldRepair says how to release capture that a marker or a setting holds back.
func (c *checker) heldRepair(warning string) string {
	// The daemon does not try such a folder again unasked: each try can raise a dialog.
	if strings.Contains(warning, "cannot look at") {
		return "Give the daemon access, then run '" + c.Command("sync") +
			"'. Or list the folder under exclude in " + c.Home.Path(paths.Settings) + "."
	}
	return "Correct that file. Nothing is lost: capture then catches up, at the latest with '" + c.Command("sync") + "'."
}

// checkPauses only warns: a pause is wanted, but easily forgotten.
func (c *checker) checkPauses() {
	for _, pause := range c.status.Pauses {
		what, flag := "everything", ""
		if pause.Project != "" {
			what, flag = "project "+pause.Project, " --project="+term.Quote(pause.Project)
		} else if pause.SessionID != "" {
			what, flag = "session "+pause.SessionID, " --session="+term.Quote(pause.SessionID)
		}
		c.warn("capture", what+" is paused since "+pause.Since.Local().Format(time.DateTime)+": nothing is stored or recalled", c.adviseRun("resume"+flag))
	}
}

// checkModels reports nothing where no model is in use.
func (c *checker) checkModels() {
	if r := c.status.Reranker; r != nil && r.State == rpc.ModelFailing {
		c.warn("reranker", r.Error, "Remove that cause, or set reranker_model to a folder that holds the model. The next reranked search tries again.")
	}
	const name = "embedder"
	s := c.status.Semantic
	if s == nil {
		return
	}
	coverage := fmt.Sprintf("%s is %s; %d of %d memories are embedded", s.Name, s.State, s.Vectors, s.Memories)
	switch {
	case s.State == rpc.ModelFailing:
		c.fail(name, s.Error, "Remove that cause, then run '"+c.Command("sync")+"' to try again at once. Or run '"+c.Command("hybrid off")+"'.")
	case s.Late:
		c.warn(name, coverage+", but it answers too slowly for prompts, which go by words alone", "Choose a smaller model or a nearer endpoint; '"+c.Command("hybrid on")+"' uses the built-in one.")
	default:
		c.pass(name, coverage)
	}
}

func (c *checker) checkRemotes() {
	for _, remote := range c.status.Remotes {
		success := "it has never been in sync"
		if !remote.LastSuccess.IsZero() {
			success = "it was last in sync " + term.Age(remote.LastSuccess, time.Now())
		}
		if remote.Trouble == "" {
			c.pass("remote", remote.Name+" at "+remote.URL+": "+success)
		} else {
			c.fail("remote", remote.Name+": "+remote.Trouble+" ("+success+")", "Nothing is lost meanwhile. Remove that cause, then run '"+c.Command("remote sync")+"'.")
		}
	}
}

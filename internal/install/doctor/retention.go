package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"aforesaid/internal/base/paths"
	"aforesaid/internal/install/jsonedit"
)

// checkRetention says for how much the database is, or will be, the only copy.
func (e *exam) checkRetention() {
	const name = "retention"
	gone := 0
	for _, session := range e.sessions {
		if session.SourceMissing {
			gone++
		}
	}
	if gone > 0 {
		e.pass(name, fmt.Sprintf("%d of %s with no source transcript left; back up %s, the only copy",
			gone, count(len(e.sessions), "session"), e.Home.Path(paths.Database)))
	}
	for _, source := range e.status.Sources {
		if !source.Exists || source.Agent != "claude" && source.Agent != "gemini" {
			continue
		}
		path := filepath.Join(filepath.Dir(source.Path), "settings.json")
		raw, _ := os.ReadFile(path) // with no file, the defaults apply
		settings, err := jsonedit.Parse(path, raw)
		if err != nil {
			continue // the check of its hooks says so
		}
		policy, key := retention(source.Agent, settings.Root())
		e.about(source.Agent, func() { e.pass(name, fmt.Sprintf("%s (%s in %s); what is stored here stays", policy, key, path)) })
	}
}

func retention(agent string, settings jsonedit.Node) (policy, key string) {
	const deletes = "deletes its transcripts after "
	if agent == "claude" {
		return deletes + cmp.Or(settings.Key("cleanupPeriodDays").Text(), "30") + " days", "cleanupPeriodDays"
	}
	limits := settings.Key("general").Key("sessionRetention")
	policy = deletes + cmp.Or(limits.Key("maxAge").Text(), "30d")
	if limits.Key("enabled").Text() == "false" {
		policy = "keeps its transcripts"
	} else if most := limits.Key("maxCount").Text(); most != "" {
		policy += " or beyond " + most + " sessions"
	}
	return policy, "general.sessionRetention"
}

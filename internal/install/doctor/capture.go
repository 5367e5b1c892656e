package doctor

import (
	"strings"
	"time"

	"aforesaid/internal/base/paths"
)

// heldRepair says how to release capture that a marker or a setting holds back.
func (e *exam) heldRepair(warning string) string {
	// The daemon does not try such a folder again unasked: each try can raise a dialog.
	if strings.Contains(warning, "cannot look at") {
		return "Give the daemon access, then run '" + e.Command("sync") +
			"'. Or list the folder under exclude in " + e.Home.Path(paths.Settings) + "."
	}
	return "Correct that file. Nothing is lost: capture then catches up, at the latest with '" + e.Command("sync") + "'."
}

// checkPauses only warns: a pause is wanted, but easily forgotten.
func (e *exam) checkPauses() {
	for _, pause := range e.status.Pauses {
		what, flag := "everything", ""
		if pause.Project != "" {
			what, flag = "project "+pause.Project, " --project="+Quote(pause.Project)
		} else if pause.SessionID != "" {
			what, flag = "session "+pause.SessionID, " --session="+Quote(pause.SessionID)
		}
		e.warn("capture", what+" is paused since "+pause.Since.Local().Format(time.DateTime)+": nothing is stored or recalled", e.run("resume"+flag))
	}
}

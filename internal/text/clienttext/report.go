package clienttext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// ImportMarker ends a session that Codex has imported from another agent.
const ImportMarker = "<EXTERNAL SESSION IMPORTED>"

// IsVerdict reports whether a sub-agent's report only approves or denies an action.
func IsVerdict(report string) bool {
	if !isObject(report) {
		return false
	}
	outcome := gjson.Get(report, "outcome").Str
	return outcome == "allow" || outcome == "deny" || gjson.Get(report, "risk_level").Exists() && gjson.Get(report, "rationale").Exists()
}

// ReviewInProse turns the JSON of a code review into prose. It returns any other text as it is.
func ReviewInProse(report string) string {
	if !isObject(report) {
		return report
	}
	review := gjson.Parse(report)
	findings, verdict := review.Get("findings"), review.Get("overall_correctness")
	if !findings.IsArray() || !verdict.Exists() {
		return report
	}
	lines := []string{"Code review: " + cmp.Or(findings.Get("0.title").Str, "no findings"), ""}
	for _, finding := range findings.Array() {
		line := "- " + finding.Get("title").Str
		if place := finding.Get("code_location"); place.Exists() {
			line += fmt.Sprintf(" (%s:%d)", place.Get("absolute_file_path").Str, place.Get("line_range.start").Int())
		}
		lines = append(lines, line+". "+finding.Get("body").Str)
	}
	lines = append(lines, "Verdict: "+verdict.String()+". "+review.Get("overall_explanation").Str)
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func isObject(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }

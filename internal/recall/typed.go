package recall

import (
	"cmp"
	"slices"
	"strings"

	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
)

var (
	machinePrompt = pattern.Lazy(`^<(?:task-notification|teammate-message|subagent_notification|ci-monitor-event|hook_prompt|local-command-stdout|bash-stdout)[\s>]`)
	slashCommand  = pattern.Lazy(`^/[\w:-]+(?:\s+|$)`)
	clientBlock   = pattern.Lazy(`(?s)<(?:system-reminder|ide_opened_file|ide_selection|hook_context)>.*?</(?:system-reminder|ide_opened_file|ide_selection|hook_context)>|` +
		`</?pasted_content[^>]*>|\[(?:Image|Pasted text) #\d+[^\]]*\]`)
)

// typedText returns what a person wrote of a prompt.
func typedText(prompt string) (text string, typed bool) {
	text = strings.TrimSpace(prose.BothEnds(ownoutput.Strip(prompt), 4*maxQueryBytes))
	if ownoutput.IsSaveRequest(text) || machinePrompt().MatchString(text) {
		return "", false
	}
	if strings.ContainsAny(text, "<[") {
		text = strings.TrimSpace(clientBlock().ReplaceAllString(text, "\n"))
	}
	if strings.HasPrefix(text, "/") { // a command's name is no subject, but its arguments may be
		return slashCommand().ReplaceAllString(text, ""), true
	}
	return text, text != ""
}

var address = pattern.Lazy(`\bhttps?://[^\s/]+/[^\s)>\]"']+`)

// withShortAddresses keeps of each web address the parts that have a digit, or
// else the last. A project's addresses all start alike, whatever they are about.
func withShortAddresses(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return address().ReplaceAllStringFunc(text, func(url string) string {
		parts := strings.FieldsFunc(url, func(r rune) bool { return strings.ContainsRune("/?#&", r) })[1:]
		if len(parts) == 0 {
			return ""
		}
		last := parts[len(parts)-1]
		numbered := slices.DeleteFunc(parts[1:], func(part string) bool { return !strings.ContainsAny(part, "0123456789") })
		return cmp.Or(strings.Join(numbered, " "), last)
	})
}

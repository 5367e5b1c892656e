package handoff

import (
	"cmp"
	"encoding/json"
	"strings"

	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/plain"
)

const titleBytes = 120

// Title names a session: by the name that the person or the client gave it, else
// by its plan's heading, else by its first prompt that has a subject.
func Title(v store.View, session int64) (string, error) {
	for _, action := range []string{store.ActionName, store.ActionTitle} {
		names, err := v.AnnotationsOf(session, action)
		if err != nil {
			return "", err
		}
		if len(names) > 0 {
			return plain.CutLine(names[len(names)-1].Text, titleBytes), nil
		}
	}
	if shared, err := v.EntryAt(session, store.TitleKey); shared.Role == store.RoleText || err != nil {
		return plain.CutLine(shared.Text, titleBytes), err
	}
	openings, err := v.Openings(session)
	return titleOf(openings), err
}

// MemoryTitle is the start of a memory's text, except that a plan gives its heading and JSON its words.
func MemoryTitle(m store.Memory) string {
	for _, entry := range m.All() {
		text := plain.Cut(strings.TrimSpace(entry.Shown()), 8*titleBytes)
		if entry.Action == store.ActionPlan {
			text = cmp.Or(planHeading(text), text)
		}
		if title := plain.CutLine(wordsOfJSON(text), titleBytes); title != "" {
			return title
		}
	}
	return ""
}

func titleOf(openings []store.Entry) string {
	for _, fits := range []func(store.Entry) bool{
		func(e store.Entry) bool { return e.Action == store.ActionPlan && planHeading(e.Text) != "" },
		func(e store.Entry) bool { return e.Role == store.RolePrompt && !e.IsRemark() && isRequest(e.Text) },
		func(e store.Entry) bool { return e.Role == store.RoleReply && hasSubject(e.Text) },
		func(store.Entry) bool { return true },
	} {
		for _, e := range openings {
			if !fits(e) {
				continue
			}
			if title := Subject(e, titleBytes); title != "" {
				return title
			}
		}
	}
	return "(no messages)"
}

// Subject says in one line what a prompt, a plan or a reply is about.
func Subject(e store.Entry, width int) string {
	switch heading := planHeading(e.Text); {
	case e.Action == store.ActionPlan && heading != "":
		return plain.CutLine(heading, width)
	case e.Role == store.RoleReply:
		lines := answerLines(wordsOfJSON(e.Text))
		for len(lines) > 1 && strings.HasSuffix(lines[0], ":") { // it only announces the rest
			lines = lines[1:]
		}
		return plain.CutLine(strings.Join(lines[:min(len(lines), 1)], ""), width)
	}
	return brief(wordsOfJSON(e.Text), width)
}

var (
	headingLine = pattern.Lazy(`(?m)^#{1,3} +(.+)$`)
	planLabel   = pattern.Lazy(`(?i)^(?:\w+ )?plan\b *(?:[:—–-]+|for\b|to\b|$) *|[ :—–-]+(?:implementation )?plan$`)
	sectionName = pattern.Lazy(`(?i)^(?:context|summary|overview|goal|problem|background|changes|objective|approach)s?:?$`)
)

// planHeading returns a plan's own heading, without the word "plan". Of one that
// starts with a section, such as "Context", it returns that section's first sentence.
func planHeading(plan string) string {
	at := headingLine().FindStringSubmatchIndex(plan[:min(len(plan), 400)])
	if at == nil {
		return ""
	}
	heading := planLabel().ReplaceAllString(strings.TrimSpace(plan[at[2]:at[3]]), "")
	if heading != "" && !sectionName().MatchString(heading) {
		return heading
	}
	for _, sentence := range proseSentences(plan[at[1]:min(len(plan), 1500)]) {
		if !sectionName().MatchString(sentence) {
			return sentence
		}
	}
	return ""
}

var jsonValue = pattern.Lazy(`: *"((?:[^"\\]|\\.)*)`)

// wordsOfJSON returns the string values of a text that starts as JSON, and any other text as it is.
func wordsOfJSON(text string) string {
	if compact := strings.Join(strings.Fields(text[:min(len(text), 20)]), ""); !strings.HasPrefix(strings.TrimPrefix(compact, "["), `{"`) {
		return text
	}
	if end := strings.LastIndexAny(text, "}]"); end > 0 && hasSubject(text[end+1:]) && json.Valid([]byte(text[:end+1])) {
		return text[end+1:] // the question that follows it
	}
	var values []string
	for _, match := range jsonValue().FindAllStringSubmatch(text, 20) {
		values = append(values, strings.NewReplacer(`\n`, " ", `\"`, `"`).Replace(match[1]))
	}
	return cmp.Or(strings.Join(values, "; "), text)
}

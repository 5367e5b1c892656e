package transcript

import (
	"regexp"
	"slices"
	"strings"

	"aforesaid/internal/text/ownoutput"
)

// mediaOnly is the text of a prompt that is only an image or a document.
const mediaOnly = "[attachment]"

const uuidPattern = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`

var (
	anyUUID   = regexp.MustCompile(uuidPattern)
	wholeUUID = regexp.MustCompile(`^` + uuidPattern + `$`)
	// emptiedEnvelope is what is left of a hook's output once our text is removed.
	emptiedEnvelope = regexp.MustCompile(`^(?:\w+ hook (?:additional context|success):|\{"hookSpecificOutput":\{[^{}]*"additionalContext":""[^{}]*\}\})`)
)

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(text, p) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(text, p) })
}

// suggestsPrompt reports whether an unknown type's name suggests a prompt.
func suggestsPrompt(kind string) bool {
	return containsAny(strings.ToLower(kind), "user", "human", "prompt")
}

// leadingTag returns the name of the tag with which text starts, if any.
func leadingTag(text string) string {
	if !strings.HasPrefix(text, "<") {
		return ""
	}
	end := strings.IndexAny(text, "> \n")
	if end < 0 {
		return ""
	}
	return text[1:end]
}

// leadingElement is leadingTag for a tag that is closed. Clients close theirs, so
// one left open was typed.
func leadingElement(text string) string {
	if tag := leadingTag(text); tag != "" && strings.Contains(text, "</"+tag+">") {
		return tag
	}
	return ""
}

// inside returns the content of text's first element called tag.
func inside(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	content, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(content)
}

// trimElements removes the named elements from the start of text, and from its
// last lines. One in the middle was pasted there by a person.
func trimElements(text string, tags ...string) string {
	for {
		text = strings.TrimSpace(text)
		before := len(text)
		for _, tag := range tags {
			closing := "</" + tag + ">"
			if leadingTag(text) == tag {
				if _, rest, closed := strings.Cut(text, closing); closed {
					text = rest
				}
			} else if strings.HasSuffix(text, closing) {
				if i := strings.LastIndex(text, "\n<"+tag+">"); i >= 0 {
					text = text[:i]
				}
			}
		}
		if len(text) == before {
			return text
		}
	}
}

// withoutOwnOutput removes all that aforesaid printed from a prompt or an output.
func withoutOwnOutput(text string) string {
	if !strings.Contains(text, "aforesaid") {
		return text
	}
	if stripped := ownoutput.Strip(text); len(stripped) < len(strings.TrimSpace(text)) {
		text = strings.TrimSpace(emptiedEnvelope.ReplaceAllString(stripped, ""))
	}
	return ownoutput.StripSaveRequests(text)
}

// typedText removes our own output, and the elements that hooks' output is wrapped
// in, from one block of a prompt.
func typedText(text string, wrappers ...string) string {
	return trimElements(withoutOwnOutput(text), append(wrappers, "system-reminder", "hook_prompt", "hook_context")...)
}

// typedPrompt joins what a person typed in the blocks of one message. It is
// empty if there is neither that nor an attachment.
func typedPrompt(said []string, media bool, wrappers ...string) string {
	var kept []string
	for _, text := range said {
		text = typedText(text, wrappers...)
		if text != "" {
			kept = append(kept, text)
		}
	}
	return joinTyped(kept, media)
}

func joinTyped(kept []string, media bool) string {
	if len(kept) == 0 && media {
		return mediaOnly
	}
	return strings.Join(kept, "\n\n")
}

// cutEnding removes a short ending from text. The pattern must end in "$".
func cutEnding(text string, ending *regexp.Regexp) (rest string, found bool) {
	from := max(0, len(text)-256)
	if at := ending.FindStringIndex(text[from:]); at != nil {
		return text[:from+at[0]], true
	}
	return text, false
}

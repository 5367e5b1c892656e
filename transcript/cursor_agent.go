package transcript

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/ownoutput"
)

func isOtherCursorFile(path string) bool {
	return isOutside(path, "/.cursor/projects/", "agent-transcripts")
}

func isCursorRecord(rec object) bool {
	if rec.has("type") {
		return rec.str("type") == "turn_ended"
	}
	return rec.has("role") && rec.object("message").has("content")
}

// cursorAgent parses Cursor's agent transcripts. They have no ids, so a prompt is
// known by its text, time and place, and the rest by their order.
type cursorAgent struct{}

func (*cursorAgent) parse(c *conversation, rec object) {
	if c.Session == "" {
		c.Session = c.sessionNamed(c.stem())
		if dir := filepath.Dir(c.path); filepath.Base(dir) == "subagents" {
			c.Session = id(filepath.Base(filepath.Dir(dir)))
			c.SubAgent = true
		}
		c.setDir(dirOfSlug(cursorSlug(c.path)))
	}
	c.time = time.Time{}
	content := blocks(rec.object("message").get("content"))
	said, media := texts(content)
	role := rec.str("role")
	switch {
	case role == "assistant":
		cursorReply(c, said, content)
	case c.SubAgent:
	case role == "user" || role == "tool":
		results := blockResults(c, content)
		if role == "user" && (!results || len(said) > 0) {
			cursorPrompt(c, strings.Join(said, "\n"), media)
		}
	case rec.str("type") == "turn_ended":
		c.endSave()
	default:
		c.MaybeMissed = c.MaybeMissed || suggestsPrompt(role+rec.str("type"))
		c.Missed = c.Missed || len(said) > 0 && role != "system"
	}
}

func cursorPrompt(c *conversation, text string, media bool) {
	c.MaybeMissed = c.MaybeMissed || text == "" && !media
	text = ownoutput.Strip(text)
	// The client's own tags come first; a query may quote any of them.
	lead, query, tagged := strings.Cut(text, "<user_query>")
	c.time = cursorTime(inside(lead, "timestamp"))
	if end := strings.LastIndex(query, "</user_query>"); tagged && end >= 0 {
		text = query[:end]
	}
	if c.noteSaveRequest(trimElements(text, "timestamp")) {
		return
	}
	text = typedPrompt([]string{text}, media, "timestamp", "system_reminder", "user_info", "attached_files")
	if text == "" {
		return
	}
	if c.Current.Key == "" {
		c.Born = c.time
	}
	c.openMessage(Entry{Kind: Prompt, Text: text})
}

var cursorTimestamp = regexp.MustCompile(`^\w+, (.+ [AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)$`)

// cursorTime reads a time such as "Sunday, Aug 2, 2026, 3:51 AM (UTC-7)".
func cursorTime(text string) time.Time {
	match := cursorTimestamp.FindStringSubmatch(strings.ReplaceAll(text, "\u202f", " "))
	if match == nil {
		return time.Time{}
	}
	hours, _ := strconv.Atoi(match[2] + match[3])
	minutes, _ := strconv.Atoi(match[2] + match[4])
	for _, layout := range []string{"Jan 2, 2006, 3:04 PM", "January 2, 2006, 3:04 PM"} {
		if t, err := time.Parse(layout, match[1]); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			return t.Add(-time.Duration(hours*60+minutes) * time.Minute)
		}
	}
	return time.Time{}
}

func cursorReply(c *conversation, said []string, content []object) {
	// The mark stands for hidden thinking, on a line of its own.
	lines := slices.DeleteFunc(strings.Split(strings.Join(said, "\n\n"), "\n"), func(line string) bool { return strings.TrimSpace(line) == "[REDACTED]" })
	if text := strings.Join(lines, "\n"); c.SubAgent {
		c.report(c.stem(), text)
	} else {
		c.reply("", "", text)
	}
	for _, b := range content {
		if b.str("type") != "tool_use" {
			continue
		}
		args := arguments(b, "input")
		call := describeCall(b.str("name"), args)
		if c.Dir == "" {
			c.setDir(dirAbove(cursorSlug(c.path), append([]string{args.str("working_directory"), args.str("target_directory")}, call.Files...)))
		}
		if c.SubAgent {
			c.asDelegate(c.stem(), func() { c.call(c.keyOr(id(b.str("id"))), call) })
		} else {
			c.call(id(b.str("id")), call)
		}
	}
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug spells a path as Cursor names a project's folder. Much is lost, so a slug
// can be checked against a path but never turned back into one.
func slug(path string) string {
	return strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(path), "-"), "-")
}

// cursorSlug returns the slug of the project under which a transcript is filed.
func cursorSlug(path string) string {
	for dir := range ancestors(path) {
		if filepath.Base(dir) == "agent-transcripts" {
			return slug(filepath.Base(filepath.Dir(dir)))
		}
	}
	return ""
}

// dirAbove returns the folder with the wanted slug that holds one of paths.
func dirAbove(want string, paths []string) (found string) {
	for _, path := range paths {
		if want == "" || !hasAnyPrefix(path, "/", `\\`) && !strings.Contains(path, ":") {
			continue
		}
		// The highest match, since a name with no Latin letter adds nothing to a slug.
		for dir := range ancestors(path) {
			if slug(dir) == want {
				found = dir
			}
		}
		if found != "" {
			break
		}
	}
	return found
}

// dirOfSlug returns the folder on disk that has this slug, if exactly one does.
func dirOfSlug(want string) string {
	root := "/"
	if drive, rest, _ := strings.Cut(want, "-"); filepath.Separator == '\\' {
		root, want = strings.ToUpper(drive)+`:\`, rest
	}
	if found := foldersWithSlug(root, want); len(found) == 1 {
		return found[0]
	}
	return ""
}

func foldersWithSlug(dir, want string) (found []string) {
	if want == "" {
		return nil
	}
	entries, _ := disk.ReadDir(dir) // what cannot be listed confirms nothing
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(want+"-", slug(entry.Name())+"-")
		if !ok {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		if rest == "" {
			found = append(found, path)
		}
		found = append(found, foldersWithSlug(path, strings.TrimSuffix(rest, "-"))...)
	}
	return found
}

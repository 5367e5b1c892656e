package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const clineSuffix = ".messages.json"

func isClineFile(path string) bool {
	return strings.HasSuffix(path, clineSuffix) && !strings.HasPrefix(filepath.Base(path), ".")
}

// readCline reads a session of Cline's, or one of its sub-agents. The session's
// manifest lies beside both.
func readCline(c *conversation, s *storedSession) error {
	text, err := readWhole(s.file)
	if text == "" {
		return err
	}
	file, whole := parseObject(text)
	if !whole {
		return errHalfWritten
	}
	if !file.get("messages").IsArray() {
		return errors.New("it is not a session of Cline's in a known shape")
	}
	name := strings.TrimSuffix(filepath.Base(s.file), clineSuffix)
	c.Session, c.SubAgent = id(cmp.Or(file.str("sessionId"), c.sessionNamed(name))), cmp.Or(file.word("agent"), "lead") != "lead"
	if c.SubAgent {
		c.Session, c.delegate = id(filepath.Base(filepath.Dir(s.file))), id(name)
		name = c.Session
	}
	manifest, err := readBeside(filepath.Join(filepath.Dir(s.file), name+".json"))
	if err != nil {
		return err
	}
	about := manifest.object("metadata")
	c.setDir(cmp.Or(manifest.str("cwd"), manifest.str("workspace_root")))
	c.setRemote(about.object("git").str("url"))
	c.setBranch(about.object("git").str("branch"))
	if !c.SubAgent {
		c.Born = manifest.time("started_at")
	}
	began := about.object("sessionHistoryOrigin").word("mode")
	importedAt := about.object("importedFrom").time("importedAt") // which is written after the messages
	c.Scripted = began == "automation"

	title := about.str("title")
	for _, message := range blocks(file.get("messages")) {
		c.time = message.time("ts")
		c.copied = about.has("fork") && !c.time.IsZero() && c.time.Before(c.Born)
		c.imported = began == "import" && importedAt.IsZero() || !importedAt.IsZero() && !c.time.After(importedAt)
		switch message.word("role") {
		case "assistant":
			clineAnswer(c, message)
		case "user":
			clineResults(c, message)
			if c.SubAgent || !clinePrompt(c, message) {
				continue
			}
			// Unless the person has changed it, the title is the first prompt, cut short.
			if !strings.Contains(contentText(message.get("content")), strings.TrimSuffix(title, " (fork)")) {
				c.title(title, true)
			}
			title = ""
		default:
			s.skipped++
		}
	}
	return nil
}

var (
	clineInput   = regexp.MustCompile(`(?s)^<user_input[^>]*>(.*)</user_input>`)
	clineCommand = regexp.MustCompile(`(?s)<user_command slash="([^"]*)">.*?</user_command>`)
)

// clinePrompt opens an exchange if a person sent the message, and reports whether one did.
func clinePrompt(c *conversation, message object) bool {
	content, about := blocks(message.get("content")), message.object("metadata")
	if strings.HasPrefix(about.word("kind"), "compaction") {
		c.add(Entry{Kind: Compaction, Key: c.keyOr(id(message.str("id")))})
		return false
	}
	said, media := texts(content)
	holds := func(kind string) bool {
		return slices.ContainsFunc(content, func(block object) bool { return block.word("type") == kind })
	}
	media = media || holds("file")
	c.Missed = c.Missed || len(content) > 0 && !media && !holds("") && !holds("text") && !holds("tool_result")
	text := trimElements(strings.Join(said, "\n\n"), "mode_notice")
	if typed := clineInput.FindStringSubmatch(text); typed != nil {
		text = typed[1]
	} else if about.has("kind") || about.raw("userRunSpan") == "0" || holds("tool_result") {
		return false
	}
	text = typedPrompt([]string{text}, media, "mode_notice")
	if text == "" || about.word("displayRole") == "system" || hasAnyPrefix(text, "[TASK RESUMPTION]", "The user approved switching to act mode.") {
		return false
	}
	key := id(message.str("id"))
	e := Entry{Kind: Prompt, MessageID: key, Origin: originOf(key, text), Text: clineCommand.ReplaceAllString(text, "/$1")}
	if leadingElement(text) == "user_command" {
		e.Kind = Command
	}
	c.openMessage(e)
	return true
}

// clineRunTool runs a list of commands, and has a result for each.
const clineRunTool = "run_commands"

// nthCall names the call for one of those commands.
func nthCall(callID string, n int) string {
	if n == 0 || callID == "" {
		return callID
	}
	return fmt.Sprint(callID, "/", n)
}

func clineAnswer(c *conversation, message object) {
	key, content := id(message.str("id")), blocks(message.get("content"))
	if said, _ := texts(content); c.SubAgent {
		c.report(c.delegate, strings.Join(said, "\n\n"))
	} else {
		c.reply(key, key, strings.Join(said, "\n\n"))
	}
	for _, block := range content {
		if block.word("type") != "tool_use" {
			continue
		}
		callID, tool, args := id(block.str("id")), block.str("name"), arguments(block, "input")
		if tool != clineRunTool {
			c.call(callID, describeCall(tool, args))
			continue
		}
		commands := cmp.Or(args.raw("commands"), args.raw("command"), args.raw("input"), block.raw("input"))
		for n, command := range gjson.Parse(commands).Array() {
			line := command.Str
			if command.IsObject() {
				line = strings.TrimSpace(command.Get("command").Str + " " + shellCommand(command.Get("args")))
			}
			c.call(nthCall(callID, n), describeCall(tool, object{{"command", quoted(line)}}))
		}
	}
}

var clineExit = regexp.MustCompile(`^\[Command exited with code -?\d+\]\s*(?:\[stderr\]\n)?`)

// clineResults emits a message's results. Each is text, or one or more operations, which may be written as a string.
func clineResults(c *conversation, message object) {
	for _, block := range blocks(message.get("content")) {
		if block.word("type") != "tool_result" {
			continue
		}
		callID, content := id(block.str("tool_use_id")), block.get("content")
		if content.Type == gjson.String && hasAnyPrefix(content.Str, `{"query":`, `[{"query":`, `{"error":`) && validJSON(content.Str) {
			content = gjson.Parse(content.Str)
		}
		var outputs []string
		anyFailed := block.flag("is_error")
		for n, operation := range blocks(content) {
			output := cmp.Or(clineExit.ReplaceAllString(contentText(operation.get("result")), ""), operation.str("error"), operation.str("text"))
			isError := block.flag("is_error") || operation.raw("success") == "false"
			if block.str("name") == clineRunTool {
				c.result(nthCall(callID, n), output, failedIf(isError))
			}
			outputs, anyFailed = append(outputs, output), anyFailed || isError
		}
		if block.str("name") != clineRunTool {
			c.result(callID, strings.Join(outputs, "\n"), failedIf(anyFailed))
		}
	}
}

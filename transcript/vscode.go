package transcript

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/text/pattern"
)

var (
	vscodeChat = pattern.Lazy(`(?:^|/)(?:chatSessions|emptyWindowChatSessions)/[^/.][^/]*\.jsonl?$`)
	// vscodeStorage matches what lies in a workspace's storage.
	vscodeStorage = regexp.MustCompile(`/User/workspaceStorage/[^/]+/([^/]+)`)
)

// IsOtherFolder reports, from the path alone, whether a folder under a Root need not be searched. In
// VS Code's storage those are the extensions', and one has a second, poorer record of each chat.
func IsOtherFolder(path string) bool {
	match := vscodeStorage.FindStringSubmatch(filepath.ToSlash(path))
	return match != nil && match[1] != "chatSessions"
}

// readVSCode reads one of VS Code's chats: a JSON document, or in later releases a log of edits to it.
func readVSCode(c *conversation, s *storedSession) error {
	isLog := strings.HasSuffix(s.file, ".jsonl")
	s.partial = true
	if !isLog && disk.Exists(s.file+"l") { // the editor has gone on in that one
		return nil
	}
	text, err := readWhole(s.file)
	if text == "" {
		return err
	}
	if isLog {
		text, s.skipped = replayLog(text)
	}
	chat, whole := parseObject(text)
	if !whole {
		return errHalfWritten
	}
	if !chat.get("requests").IsArray() {
		return errors.New("it is not a chat of VS Code's in a known shape")
	}
	dir := ""
	if folder := filepath.Dir(s.file); filepath.Base(folder) == "chatSessions" { // an empty window has no workspace to wait for
		if dir, err = workspaceFolder(filepath.Dir(folder)); err != nil {
			return err
		}
	}
	c.Session, c.Born = cmp.Or(id(chat.str("sessionId")), c.sessionNamed(c.stem())), chat.time("creationDate")
	c.setDir(cmp.Or(pathOfURI(chat.str("workingDirectory")), dir))
	c.setBranch(chat.object("repoData").str("localBranch"))

	s.partial = s.skipped > 0
	title := chat.str("customTitle")
	for i, request := range blocks(chat.get("requests")) {
		c.time = request.time("timestamp")
		// A fork gives its copies new ids, and times that count up from its own.
		c.copied = !strings.HasPrefix(request.str("requestId"), "request_") && !c.Born.IsZero() && c.time.Equal(c.Born.Add(time.Duration(i)*time.Millisecond))
		opened := vscodePrompt(c, request)
		vscodeAnswer(c, request)
		if undone := request.object("shouldBeRemovedOnSend"); opened && (request.flag("isHidden") || undone != nil && !undone.has("afterUndoStop")) {
			s.undone[c.Current.Key] = true
		} else if opened {
			c.title(title, false)
			title = ""
		}
	}
	return nil
}

// vscodePrompt opens an exchange if a person sent the request, and reports whether one did.
func vscodePrompt(c *conversation, request object) bool {
	message := request.object("message")
	said := cmp.Or(message.str("text"), request.str("message"))
	// A button such as Continue sends a request, and so does a command that ends in the background.
	if c.noteSaveRequest(said) || request.has("confirmation") || request.flag("isSystemInitiated") {
		return false
	}
	key := id(request.str("requestId"))
	e := Entry{Kind: Prompt, MessageID: key, Text: typedPrompt([]string{said}, true)}
	// Only the id of the model's answer is the same in a fork. It is written when the answer ends.
	e.Origin = id(request.object("result").object("metadata").str("responseId"))
	for _, part := range blocks(message.get("parts")) {
		if slices.Contains([]string{"slash", "subcommand", "prompt"}, part.str("kind")) {
			e.Kind = Command
		}
	}
	c.openMessage(e)
	return true
}

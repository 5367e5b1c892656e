package transcript

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// vscodeTools gives the model's names for the tools whose arguments matter.
var vscodeTools = map[string]string{
	"copilot_readFile": "read_file", "copilot_runInTerminal": "run_in_terminal", "copilot_createFile": "create_file",
	"copilot_replaceString": "replace_string_in_file", "copilot_multiReplaceString": "multi_replace_string_in_file",
	"copilot_insertEdit": "insert_edit_into_file", "copilot_applyPatch": "apply_patch", "copilot_editNotebook": "edit_notebook_file",
}

// A vscodeTurn reads a response. Its parts are what the editor showed. Only a
// response that has ended also has the model's calls, with their arguments and results.
type vscodeTurn struct {
	c *conversation
	// asked are the model's calls that no part has been matched with yet, by id and by tool.
	asked   map[string][]*vscodeCall
	results object

	steps []*vscodeStep
	// text is the reply that is being gathered, and inEdit is set if it follows an edit's card.
	text     strings.Builder
	inEdit   bool
	lastEdit *vscodeStep
}

type vscodeCall struct {
	object
	matched bool
}

// A vscodeStep is a reply, or else a call.
type vscodeStep struct {
	reply          string
	callID, output string
	call           Entry
	// part is what the editor showed of the call.
	part object
}

func vscodeAnswer(c *conversation, request object) {
	about := request.object("result").object("metadata")
	t := vscodeTurn{c: c, asked: map[string][]*vscodeCall{}, results: about.object("toolCallResults")}
	for _, round := range blocks(about.get("toolCallRounds")) {
		for _, asked := range blocks(round.get("toolCalls")) {
			shownID, _, _ := strings.Cut(asked.str("id"), "__vscode-")
			call := &vscodeCall{object: asked}
			for _, name := range []string{shownID, asked.str("name")} {
				t.asked[name] = append(t.asked[name], call)
			}
		}
	}
	for _, part := range blocks(request.get("response")) {
		t.read(part)
	}
	t.endReply()
	for _, step := range t.steps {
		if step.call.Tool == "" {
			c.reply("", id(request.str("responseId")), step.reply)
		} else {
			step.emit(c)
		}
	}
	if about.has("summary") || about.has("summaries") {
		c.add(Entry{Kind: Compaction, Key: c.keyOr("")})
	}
}

var (
	openingFence = regexp.MustCompile("\n?```+\\w*\\s*$")
	closingFence = regexp.MustCompile("^\\s*```+\n")
)

func (t *vscodeTurn) read(part object) {
	switch part.str("kind") {
	case "":
		t.write(cmp.Or(part.str("value"), part.str("text")))
	case "markdownContent", "markdownVuln":
		t.write(part.object("content").str("value"))
	case "inlineReference":
		to := part.object("inlineReference")
		if name := cmp.Or(part.str("name"), to.str("name"), to.str("path"), to.object("uri").str("path")); name != "" {
			t.write("`" + path.Base(name) + "`")
		}
	case "toolInvocationSerialized":
		t.endReply()
		t.addCall(part)
	case "textEditGroup", "notebookEditGroup":
		// The editor shows an edit as a card, which stands in an empty code block.
		before, _ := cutEnding(t.text.String(), openingFence)
		t.text.Reset()
		t.text.WriteString(before)
		t.endReply()
		t.inEdit = true
		if t.lastEdit == nil { // in Edit mode there are no calls
			t.lastEdit = &vscodeStep{call: Entry{Tool: "edit", Action: ActionEdit}, part: object{{"isComplete", "true"}}}
			t.steps = append(t.steps, t.lastEdit)
		}
		t.lastEdit.call.addFile(nativePath(part.object("uri").str("path")))
	}
}

func (t *vscodeTurn) write(text string) {
	if t.inEdit {
		text, t.inEdit = closingFence.ReplaceAllString(text, ""), false
	}
	t.text.WriteString(text)
}

func (t *vscodeTurn) endReply() {
	t.steps = append(t.steps, &vscodeStep{reply: t.text.String()})
	t.text.Reset()
}

// match finds the model's call by its id. Earlier releases showed calls under other ids, but in the same order.
func (t *vscodeTurn) match(names ...string) object {
	for _, name := range names {
		for len(t.asked[name]) > 0 {
			call := t.asked[name][0]
			if t.asked[name] = t.asked[name][1:]; !call.matched {
				call.matched = true
				return call.object
			}
		}
	}
	return nil
}

func (t *vscodeTurn) addCall(part object) {
	tool, data := cmp.Or(vscodeTools[part.str("toolId")], part.str("toolId"), "tool"), part.object("toolSpecificData")
	var asked object
	if !part.has("subAgentInvocationId") {
		asked = t.match(part.str("toolCallId"), tool)
	}
	tool = cmp.Or(asked.str("name"), tool)
	args, shown := arguments(asked, "arguments"), part.object("invocationMessage")
	if line := data.object("commandLine"); data.str("kind") == "terminal" {
		args = object{{"command", cmp.Or(line.raw("userEdited"), line.raw("original"), data.raw("command"))}}
	} else if args == nil {
		args = data.object("rawInput")
	}
	step := &vscodeStep{call: describeCall(tool, args), part: part}
	if args == nil {
		step.call.Text = cmp.Or(shown.str("value"), part.str("invocationMessage"))
		for _, uri := range shown.object("uris") {
			step.call.addFile(nativePath(gjson.Get(uri.raw, "path").Str))
		}
	}
	// Some models number their calls anew in each turn.
	if shownID := part.str("toolCallId"); shownID != "" {
		step.callID = id(t.c.exchangeKey() + "/" + shownID)
	}
	var output strings.Builder
	writeTexts(&output, t.results.object(asked.str("id")).get("content"), 0)
	if output.Len() == 0 {
		writeTexts(&output, part.object("resultDetails").get("output"), 0)
	}
	step.output = cmp.Or(strings.ReplaceAll(data.object("terminalCommandOutput").str("text"), "\r\n", "\n"), output.String(), data.str("result"))
	if t.steps = append(t.steps, step); step.call.Action == ActionEdit {
		t.lastEdit = step
	}
}

// writeTexts writes the texts in a tool's result, which is a tree.
func writeTexts(out *strings.Builder, node gjson.Result, depth int) {
	const maxDepth = 32
	for _, child := range blocks(node) {
		if child.flag("lineBreakBefore") && out.Len() > 0 {
			out.WriteString("\n")
		}
		if text := child.str("text"); !looksEncoded(text) {
			out.WriteString(text)
		}
		for _, name := range []string{"value", "node", "children"} {
			if depth < maxDepth {
				writeTexts(out, child.get(name), depth+1)
			}
		}
	}
}

func (s *vscodeStep) wasRefused() bool {
	const denied, skipped = 0, 5
	how := s.part.object("isConfirmed").get("type")
	return s.part.raw("isConfirmed") == "false" || how.Exists() && (how.Int() == denied || how.Int() == skipped)
}

func (s *vscodeStep) emit(c *conversation) {
	if s.call.Action == ActionEdit && len(s.call.Files) > 0 {
		s.call.Text = strings.Join(s.call.Files, " ")
	}
	callID := c.keyOr(s.callID)
	c.call(callID, s.call)
	data := s.part.object("toolSpecificData")
	exit := data.object("terminalCommandState").get("exitCode")
	switch {
	case s.wasRefused():
		c.result(callID, "Tool execution was denied", failed)
	case exit.Int() != 0 || s.part.object("resultDetails").flag("isError") || s.part.flag("resultError") || s.part.str("resultError") != "":
		c.result(callID, cmp.Or(s.output, s.part.str("resultError")), failed)
	case data.str("kind") == "terminal" && exit.Type != gjson.Number || !s.part.flag("isComplete"):
		c.result(callID, s.output, unfinished)
	default:
		c.result(callID, s.output, succeeded)
	}
}

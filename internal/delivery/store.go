package delivery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/look"
	"aforesaid/internal/config"
	"aforesaid/internal/project"
	"aforesaid/internal/text/ownoutput"
	"aforesaid/internal/text/redact"
	"aforesaid/rpc"
)

const (
	maxPathBytes = 32 << 10
	// maxToolBytes has room for all that is kept of either end of an output.
	maxToolBytes = 2*redact.ObservationLimit + 64
	maxArguments = 32
)

// Store is the only way into the spool. It writes what stays true of an event once
// nobody waits for an answer, under the rules that the daemon would apply.
func Store(home string, settings config.Settings, events ...rpc.Event) (err error) {
	for _, event := range events {
		err = cmp.Or(err, store(nil, home, event, settings))
	}
	return cmp.Or(err, Spool(home).Trim())
}

func store(looks *look.Set, home string, event rpc.Event, settings config.Settings) error {
	if event.Name == rpc.EventToolFailure {
		return nil // it is only a question
	}
	redactor := redact.New(settings.RedactPatterns)
	location, markerErr := project.Find(looks, event.Cwd) // what a broken marker does say still counts
	if location.Disabled || project.Excluded(looks, settings.Exclude, location) != "" {
		if event.SessionID == "" {
			return nil
		}
		return markOff(home, event.SessionID)
	}
	if len(event.TranscriptPath)+len(event.Cwd) > maxPathBytes {
		return nil
	}
	// Fields are copied one by one, so that a new one stays off the disk until it is given a rule.
	label := func(text string) string { return redactor.Prompt(text).Head(maxNoteBytes).String() }
	kept := rpc.Event{
		ID: event.ID, Time: event.Time, Name: event.Name, Agent: event.Agent, Passive: true, SubAgent: event.SubAgent, Scripted: event.Scripted,
		SessionID: label(event.SessionID), Turn: label(event.Turn), Source: label(event.Source),
		// A redacted path would name another file.
		TranscriptPath: event.TranscriptPath, Cwd: event.Cwd,
	}
	switch {
	case event.Withheld || withheld(looks, home, event.SessionID, location):
		kept.Withheld = true
	case event.SubAgent, settings.PrivacyUnknown, looks.GaveUp(), hasTranscript(event):
	default:
		// An agent that names its transcript may only be about to write it.
		if event.TranscriptPath == "" && !agent.Find(event.Agent).Hooks.NamesTranscriptLate || event.Agent == agent.Generic {
			kept.Prompt = redactor.Prompt(ownoutput.Strip(event.Prompt)).String()
		}
		kept.Reply = redactor.Text(ownoutput.Strip(event.Reply)).String()
		if event.Tool != nil && markerErr == nil {
			kept.Tool = redactedTool(looks, *event.Tool, event.Cwd, location.With(settings.Exclude), redactor)
		}
	}
	if kept.TranscriptPath == "" && (kept.SubAgent || kept.Name == rpc.EventSessionStart) {
		return nil
	}
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	return Spool(home).Put(kept.ID, kept.Time, data)
}

// hasTranscript reports whether the daemon will find all that the event tells in a file.
func hasTranscript(event rpc.Event) bool {
	info, err := os.Stat(event.TranscriptPath)
	return event.Agent != agent.Generic && err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// redactedTool returns the call redacted and bounded, or nil if it may name an ignored path.
func redactedTool(looks *look.Set, tool rpc.ToolUse, dir string, location project.Location, redactor *redact.Redactor) *rpc.ToolUse {
	args := arguments(tool.Input)
	_, ofOneFile := args["file_path"]
	kept := map[string]json.RawMessage{}
	for name, raw := range args {
		if ofOneFile && name != "file_path" && (name == "content" || strings.HasSuffix(name, "_string")) {
			continue // the file's text is never stored
		}
		var value any
		_ = json.Unmarshal(raw, &value) // it is part of valid JSON
		text := argumentText(name, value, raw)
		if ignored, err := location.IgnoresCall(looks, dir, pathsIn(value), text); ignored || err != nil {
			return nil
		}
		if ownoutput.IsOwnTool(tool.Name, text) {
			tool.Output = ""
		}
		// A credential is often known only by its argument's name.
		line := name + ": " + text
		if safe := redactor.Output(ownoutput.Strip(line), false, maxToolBytes).String(); safe != line {
			rest, named := strings.CutPrefix(safe, name+": ")
			if !named {
				continue
			}
			raw, _ = json.Marshal(rest)
		}
		if len(kept) < maxArguments {
			kept[name] = raw
		}
	}
	input, err := json.Marshal(kept)
	if err != nil {
		return nil
	}
	return &rpc.ToolUse{
		ID: redactor.Text(tool.ID).Head(maxNoteBytes).String(), Name: redactor.Text(tool.Name).Head(maxNoteBytes).String(), Input: string(input),
		Output: redactor.Output(ownoutput.Strip(tool.Output), true, maxToolBytes).String(), Failed: tool.Failed,
	}
}

// arguments reads an object, one written as a string, or free text such as a patch.
func arguments(input string) (args map[string]json.RawMessage) {
	if input == "" || json.Unmarshal([]byte(input), &args) == nil {
		return args
	}
	text := input
	if json.Unmarshal([]byte(input), &text) == nil && json.Unmarshal([]byte(text), &args) == nil {
		return args
	}
	raw, _ := json.Marshal(text)
	return map[string]json.RawMessage{"input": raw}
}

func argumentText(name string, value any, raw json.RawMessage) string {
	switch value := value.(type) {
	case string:
		return value
	case []any:
		if name == "command" || name == "cmd" {
			return strings.TrimSpace(fmt.Sprintln(value...))
		}
	}
	return string(bytes.TrimSpace(raw))
}

// pathsIn lists all that could be a path: each string of one line, and the files of a patch.
func pathsIn(value any) (paths []string) {
	switch value := value.(type) {
	case string:
		if !strings.Contains(value, "\n") && len(value) <= maxPathBytes {
			return []string{value}
		}
		for line := range strings.Lines(value) {
			if _, path, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(line, "*** ") {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(item)...)
		}
	case map[string]any:
		for _, item := range value {
			paths = append(paths, pathsIn(item)...)
		}
	}
	return paths
}

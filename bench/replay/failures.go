package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"aforesaid/bench/recall/yardstick"
	"aforesaid/internal/testenv/world"
)

// A failure is a call that failed, and what it was told.
type failure struct {
	Tool   string          `json:"tool"`
	Input  json.RawMessage `json:"input"`
	Output string          `json:"output"`
	Told   string          `json:"told"`
}

// failuresIn lists the calls that failed in a turn's transcript lines.
func failuresIn(lines string) (failures []failure) {
	calls := map[string]failure{}
	for line := range strings.Lines(lines) {
		var record struct {
			Message struct {
				Content []struct {
					ID, Name       string
					Input, Content json.RawMessage
					Call           string `json:"tool_use_id"`
					Failed         bool   `json:"is_error"`
				}
			}
		}
		_ = json.Unmarshal([]byte(line), &record) // a prompt's content is no list
		for _, block := range record.Message.Content {
			calls[block.ID] = failure{Tool: block.Name, Input: block.Input}
			if call := calls[block.Call]; block.Failed && call.Tool != "" {
				call.Output = textOf(block.Content)
				failures = append(failures, call)
			}
		}
	}
	return failures
}

func textOf(content json.RawMessage) (text string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text + "\n"
		}
	}
	return text
}

// sendFailures sends a turn's failures through the stub, before the turn is written.
func (p player) sendFailures(w *world.World, file *world.Transcript, lines string) (failures []failure, err error) {
	if p.gathering {
		return nil, nil
	}
	failures = failuresIn(lines)
	for i, f := range failures {
		payload := file.Payload("PostToolUseFailure", world.Object{"tool_name": f.Tool, "tool_input": f.Input, "error": f.Output})
		if failures[i].Told, err = yardstick.ContextOf(w.RunHook(file.Agent(), payload, "--failures")); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

const failureHeadings = "failed calls\ttold a fix\tsessions\tsessions told\tsessions warned at their start"

// printFailures gives one history's line under those headings.
func printFailures(out io.Writer, name string, rows []row) {
	var failed, told, warned int
	sessions, sessionsTold := map[string]bool{}, map[string]bool{}
	for _, r := range rows {
		sessions[r.Session] = true
		if strings.Contains(r.Start, " recent sessions `") {
			warned++
		}
		for _, f := range r.Failures {
			if failed++; f.Told != "" {
				told++
				sessionsTold[r.Session] = true
			}
		}
	}
	fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%d\t%d\n", name, failed, told, len(sessions), len(sessionsTold), warned)
}

package agentconfig

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"aforesaid/internal/agent"
)

//go:embed pi.ts
var extensionSource string

// installedLine is the one line of the extension that differs between installs.
var installedLine = regexp.MustCompile(`(?m)^const installed = (\{.*\});\r?$`)

type installed struct {
	Stub string `json:"stub"`
	Home string `json:"home"`
}

// An extension is a file of code that takes the place of an agent's hooks.
type extension struct {
	path, text string
}

// installed is zero if the file is not ours.
func (x *extension) installed() (found installed) {
	if match := installedLine.FindStringSubmatch(x.text); match != nil && json.Unmarshal([]byte(match[1]), &found) != nil {
		return installed{}
	}
	return found
}

// hooks describes the extension's calls of the stub as commands, which doctor can try.
func (x *extension) hooks(a agent.Agent) (found []entry) {
	at := x.installed()
	if at.Stub == "" {
		return nil
	}
	for _, event := range append(a.Hooks.Events.Session(), a.Hooks.FailureEvent) {
		found = append(found, entry{Hook: Hook{Event: event, Stub: at.Stub, Home: at.Home, Command: at.Stub, Args: stubArgs(a, at.Home, event, true)}})
	}
	return found
}

// check refuses somebody else's file of the same name.
func (x *extension) check() error {
	if strings.TrimSpace(x.text) != "" && x.installed().Stub == "" {
		return fmt.Errorf("%s: this extension is not the one that install writes; give it another name", x.path)
	}
	return nil
}

func (x *extension) write(opts Options) error {
	value, err := json.Marshal(installed{opts.Stub, opts.Home.String()})
	x.text = installedLine.ReplaceAllLiteralString(extensionSource, "const installed = "+string(value)+";")
	return err
}

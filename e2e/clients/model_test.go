package clients

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"aforesaid/internal/testenv/world"
)

type object = world.Object

// A reply is one answer of the model: text, or else a call of a tool.
type reply struct {
	text string
	tool string
	// namespace groups tools in the Responses API, as for an MCP server.
	namespace string
	input     object
}

func say(text string) reply { return reply{text: text} }

// A request is every string in the conversation that an agent sent, whatever
// the API: prompts, injected context, replies and tool results.
type request []string

func (r request) count(text string) (n int) {
	for _, part := range r {
		n += strings.Count(part, text)
	}
	return n
}

// with returns the strings that contain text.
func (r request) with(text string) request {
	return slices.DeleteFunc(slices.Clone(r), func(part string) bool { return !strings.Contains(part, text) })
}

func stringsIn(value any) (found request) {
	switch value := value.(type) {
	case string:
		return request{value}
	case []any:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	case object:
		for _, item := range value {
			found = append(found, stringsIn(item)...)
		}
	}
	return found
}

// maxRequests ends a turn that loops.
const maxRequests = 12

// A model answers with its script, in order, and then with "Done.".
type model struct {
	mu       sync.Mutex
	script   []reply
	received []request
	// asides are the other requests, such as for a title.
	asides []request
	serial int
}

// load sets the script, and returns what was received under the last one.
func (m *model) load(script []reply) []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	received := m.received
	m.script, m.received = script, nil
	return received
}

// toldAside reports whether text was in any request that was no turn.
func (m *model) toldAside(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.asides, func(r request) bool { return r.count(text) > 0 })
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Gemini asks for a summary of the conversation in one piece.
	if strings.HasSuffix(r.URL.Path, ":generateContent") {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encode(object{"candidates": []object{{"finishReason": "STOP", "content": object{"role": "model", "parts": []object{{"text": "A summary."}}}}}}))
		return
	}
	var body object
	api, ok := apiFor(r.URL.Path)
	if !ok || json.NewDecoder(r.Body).Decode(&body) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	answer := say("Done.")
	if isTurn(body) {
		m.received = append(m.received, stringsIn(body[api.conversation]))
		if len(m.script) > 0 {
			answer, m.script = m.script[0], m.script[1:]
		}
	} else {
		m.asides = append(m.asides, stringsIn(body[api.conversation]))
	}
	if len(m.received) > maxRequests {
		http.Error(w, "the turn does not end", http.StatusBadRequest)
		return
	}
	m.serial++
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range api.stream(fmt.Sprintf("%024d", m.serial), answer) {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

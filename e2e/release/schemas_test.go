package release

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// call returns the result of an RPC method.
func (u *user) call(method string, params object) object {
	u.t.Helper()
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	u.must(err)
	output := u.pipe(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(request), request), u.CLI, "rpc", "--stdio")
	_, body, _ := strings.Cut(output, "\r\n\r\n")
	result, ok := u.decode(body)["result"].(object)
	if !ok {
		u.t.Fatalf("%s: %s", method, body)
	}
	return result
}

// schemas is what the JSON Schemas of one document say.
type schemas struct {
	document object
	facts    facts
	// demanded has the fields that a client must send, each with the path of its object.
	demanded map[string]string
}

// add adds a schema of what clients send, or else of what they receive.
func (s schemas) add(path string, value any, sent bool) {
	s.facts[path] = true
	schema, _ := value.(object)
	if reference, ok := schema["$ref"].(string); ok {
		var target any = s.document
		for _, name := range strings.Split(reference, "/")[1:] {
			target = target.(object)[name]
		}
		s.add(path, target, sent)
	}
	for _, alternative := range slices.Concat(list(schema["anyOf"]), list(schema["oneOf"]), list(schema["allOf"])) {
		s.add(path, alternative, sent)
	}
	for _, keyword := range []string{"type", "format", "enum"} {
		for _, word := range words(schema[keyword]) {
			if word != "null" {
				s.facts[path+" has "+keyword+" "+word] = true
			}
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if inner, ok := schema[keyword].(object); ok {
			s.add(path+"[]", inner, sent)
		}
	}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		s.add(path+"."+name, property, sent)
	}
	for _, name := range words(schema["required"]) {
		if sent {
			s.demanded[path+"."+name] = path
		} else {
			s.facts[path+"."+name+" is always there"] = true
		}
	}
}

// words returns a keyword's value, or each one if it has several.
func words(value any) (all []string) {
	switch value := value.(type) {
	case nil:
	case []any:
		for _, item := range value {
			all = append(all, fmt.Sprint(item))
		}
	default:
		all = append(all, fmt.Sprint(value))
	}
	return all
}

func wantSchemas(t *testing.T, old, today schemas) {
	t.Helper()
	wantFacts(t, old.facts, today.facts)
	for field, parent := range today.demanded {
		if old.facts[parent] && old.demanded[field] == "" {
			t.Errorf("newly required: %s", field)
		}
	}
}

func (u *user) methods() schemas {
	s := schemas{u.call("rpc.discover", object{}), facts{}, map[string]string{}}
	for _, method := range list(s.document["methods"]) {
		properties, required := object{}, []any{}
		for _, param := range list(method["params"]) {
			properties[param["name"].(string)] = param["schema"]
			if param["required"] == true {
				required = append(required, param["name"])
			}
		}
		// Without a result it is a notification, which the daemon sends.
		result, isRequest := method["result"].(object)
		s.add(fmt.Sprint(method["name"], " params"), object{"properties": properties, "required": required}, isRequest)
		if isRequest {
			s.add(fmt.Sprint(method["name"], " result"), result["schema"], false)
		}
	}
	return s
}

func checkMethods(t *testing.T, old release) {
	wantSchemas(t, old.newUser(t).methods(), newUser(t).methods())
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`

func (u *user) tools() schemas {
	s := schemas{nil, facts{}, map[string]string{}}
	for line := range strings.Lines(u.pipe(listTools, u.CLI, "mcp")) {
		result, _ := u.decode(line)["result"].(object)
		for _, tool := range list(result["tools"]) {
			s.document = tool["inputSchema"].(object)
			s.add(tool["name"].(string), s.document, true)
		}
	}
	return s
}

func checkTools(t *testing.T, old release) {
	wantSchemas(t, old.newUser(t).tools(), newUser(t).tools())
}

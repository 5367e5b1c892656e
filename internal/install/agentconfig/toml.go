package agentconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"aforesaid/internal/base/disk"
	"aforesaid/internal/config/tomlfile"
)

const tomlServersKey = "mcp_servers"

var tomlServerPath = []string{tomlServersKey, serverName}

// tomlServers is Codex's config.toml. An edit is a splice into the text, and
// is kept only if the file then says what was meant and nothing else has changed.
type tomlServers struct {
	name   string
	text   string
	encode func(text []byte) []byte
	file   *tomlfile.File
}

func parseTOML(name string, raw []byte) (*tomlServers, error) {
	text, encode, err := disk.TextToEdit(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	file, err := tomlfile.Parse(name, text)
	return &tomlServers{name: name, text: string(text), encode: encode, file: file}, err
}

func (r *tomlServers) bytes() []byte { return r.encode([]byte(r.text)) }

func (r *tomlServers) find() (s Server, found bool) {
	servers, _ := r.file.Values[tomlServersKey].(map[string]any)
	table, _ := servers[serverName].(map[string]any)
	s.Command, _ = table["command"].(string)
	args, _ := table["args"].([]any)
	for _, arg := range args {
		s.Args = append(s.Args, fmt.Sprint(arg))
	}
	return s, servers[serverName] != nil
}

func (r *tomlServers) put(s Server) error {
	var args []string
	for _, arg := range s.Args {
		args = append(args, tomlString(arg))
	}
	values := map[string]string{"command": tomlString(s.Command), "args": "[" + strings.Join(args, ", ") + "]"}
	isWanted := func(got Server, _ bool) bool { return got.Command == s.Command && slices.Equal(got.Args, s.Args) }
	old, found := r.find()
	if isWanted(old, found) {
		return nil
	}
	text := r.text
	if !found {
		table := "[" + strings.Join(tomlServerPath, ".") + "]\ncommand = " + values["command"] + "\nargs = " + values["args"]
		switch {
		case text == "":
			table += "\n"
		case strings.HasSuffix(text, "\n"):
			table = "\n" + table + "\n"
		default:
			table = "\n\n" + table
		}
		if strings.Contains(text, "\r\n") {
			table = strings.ReplaceAll(table, "\n", "\r\n")
		}
		text += table
	}
	for _, s := range slices.Backward(r.statements()) {
		if value, ok := values[strings.Join(s.key, ".")]; ok && !s.isHeader {
			text = text[:s.keyEnd] + " = " + value + text[s.end:]
		}
	}
	return r.load(text, isWanted)
}

func (r *tomlServers) remove() error {
	text := r.text
	for _, s := range slices.Backward(r.statements()) {
		before := text[:strings.LastIndexByte(text[:s.start], '\n')+1]
		_, after, hasLineEnd := strings.Cut(text[s.end:], "\n")
		if !hasLineEnd {
			before = trimLineEnd(before) // the file had no final line break
		}
		if rest := trimLineEnd(before); s.isHeader && strings.HasSuffix(rest, "\n") {
			before = rest // the blank line above a table
		} else if s.isHeader && after == "" && !strings.HasSuffix(r.text, "\n") {
			before = rest
		}
		text = before + after
	}
	return r.load(text, func(_ Server, found bool) bool { return !found })
}

func trimLineEnd(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r") }

// A statement is a table's header, or a key with its value.
type statement struct {
	// key is relative to our server's table.
	key                []string
	isHeader           bool
	start, keyEnd, end int
}

// statements lists those about our server.
func (r *tomlServers) statements() (ours []statement) {
	var parser unstable.Parser
	var table []string
	parser.Reset([]byte(r.text))
	for parser.NextExpression() {
		node := parser.Expression()
		s := statement{isHeader: node.Kind != unstable.KeyValue}
		if !s.isHeader {
			s.key = slices.Clone(table)
		}
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			s.key = append(s.key, string(part.Data))
			s.start, s.keyEnd = int(part.Raw.Offset), int(part.Raw.Offset+part.Raw.Length)
		}
		s.end = int(node.Raw.Offset + node.Raw.Length)
		if s.isHeader {
			table = s.key
			s.end = s.keyEnd
		}
		if n := len(tomlServerPath); len(s.key) >= n && slices.Equal(s.key[:n], tomlServerPath) {
			s.key = s.key[n:]
			ours = append(ours, s)
		}
	}
	return ours
}

// load adopts the edited text, if our server is as wanted there and all else is as before.
func (r *tomlServers) load(text string, isWanted func(Server, bool) bool) error {
	file, err := tomlfile.Parse(r.name, []byte(text))
	edited := &tomlServers{name: r.name, text: text, encode: r.encode, file: file}
	if err != nil || !isWanted(edited.find()) || edited.withoutOurServer() != r.withoutOurServer() {
		return r.file.Errorf(strings.Join(tomlServerPath, "."), "cannot be edited in this form; give each server a [%s.NAME] table of its own", tomlServersKey)
	}
	*r = *edited
	return nil
}

// withoutOurServer prints all that the file says apart from our server.
func (r *tomlServers) withoutOurServer() string {
	rest := map[string]any{}
	for key, value := range r.file.Values {
		servers, ok := value.(map[string]any)
		if key != tomlServersKey || !ok {
			rest[key] = value
			continue
		}
		for name, server := range servers {
			if name != serverName {
				rest[key+"\x00"+name] = server
			}
		}
	}
	return fmt.Sprint(rest)
}

// tomlString relies on JSON's escapes being TOML's too.
func tomlString(text string) string {
	return strings.ReplaceAll(string(compactJSON(text)), "\x7f", `\u007f`)
}

// compactJSON does not escape HTML, as json.Marshal would. It is empty for a value that cannot be encoded.
func compactJSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

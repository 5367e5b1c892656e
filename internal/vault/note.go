package vault

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"aforesaid/internal/base/disk"
)

// MaxNote is the size of the largest file of the user's that is read as a note. Its text may
// grow as UTF-8, up to MaxText. A file that we name has room for that and its front
// matter, so that every note can be imported.
const (
	MaxNote    = 1 << 20
	MaxText    = 4 * MaxNote
	maxOwnNote = 2 * MaxText
)

// The kinds of note that are given without being asked for.
const (
	Diary = "diary"
	Fact  = "fact"
)

const (
	// Rule is the kind of the person's standing instructions.
	Rule = "rule"
	// Suggestion is the kind of a rule that anyone else has proposed.
	Suggestion = "suggestion"
)

// Kinds are the kinds of note.
var Kinds = []string{Diary, "decision", "quote", "snippet", Fact, Rule, Suggestion}

// Proposed returns the kind that a note has when it does not come from the person.
func Proposed(kind string) string {
	if kind == Rule {
		return Suggestion
	}
	return kind
}

// Note is a Markdown file. Only Text need be set.
type Note struct {
	ID, Kind string
	Created  time.Time
	// Project is a name, for people. ProjectID and Dir find the project again in a new database.
	Project, ProjectID, Dir   string
	Agent, Session            string
	Subject, Relation, Object string
	// Supersedes is an id, or the name of a file.
	Supersedes string
	// FirstVersion is an id. It ties the note to its earlier versions once the one that it supersedes is gone.
	FirstVersion string
	// Teammate is the name of whoever shared it, unless it is the person's own.
	Teammate string
	// Labels are the title, aliases and tags.
	Labels []string
	// Links are the targets of [[links]]. They are written, and never read.
	Links []string
	Text  string
	// Generated marks a copy of one of our pages, which is no note.
	Generated bool
}

type property struct {
	key   string
	value *string
}

func (n *Note) properties(created *string) []property {
	return []property{
		{"id", &n.ID}, {"kind", &n.Kind}, {"created", created},
		{"subject", &n.Subject}, {"relation", &n.Relation}, {"object", &n.Object},
		{"supersedes", &n.Supersedes}, {"first_version", &n.FirstVersion},
		{"project", &n.Project}, {"project_id", &n.ProjectID}, {"cwd", &n.Dir}, {"agent", &n.Agent}, {"session_id", &n.Session},
		{"teammate", &n.Teammate},
	}
}

// Render returns the note's file. Every value takes one line, so none can end the front matter.
func (n Note) Render() ([]byte, error) {
	scalar := func(text string) *yaml.Node {
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\ufffd")}
		if !bareWord.MatchString(text) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	front := &yaml.Node{Kind: yaml.MappingNode}
	created := n.Created.Local().Format("2006-01-02T15:04:05.000Z07:00")
	for _, p := range n.properties(&created) {
		if *p.value != "" {
			front.Content = append(front.Content, scalar(p.key), scalar(*p.value))
		}
	}
	list := func(key, format string, items []string) {
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range items {
			node.Content = append(node.Content, scalar(fmt.Sprintf(format, item)))
		}
		if len(items) > 0 {
			front.Content = append(front.Content, scalar(key), node)
		}
	}
	list("aliases", "%s", n.Labels)
	list("links", "[[%s]]", n.Links)
	out := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(front), encoder.Close())
	out.WriteString("---\n\n" + trimBlankLines(n.Text) + "\n")
	return out.Bytes(), err
}

var (
	bareWord = regexp.MustCompile(`^\w[\w-]*$`)
	opening  = regexp.MustCompile(`^\s*---[ \t\x{a0}]*\n`)
	closing  = regexp.MustCompile(`(?m)^(?:---|\.\.\.)[ \t\x{a0}]*$`)
	// What word processors and tab keys put where YAML wants a space.
	oddSpace = regexp.MustCompile(`(?m)^[\t\x{a0}]+|^([\w-]+:| *-)\x{a0}`)
)

// isBinary allows for a stray control character, and for the colours of a pasted log.
func isBinary(text string) bool {
	controls := 0
	for _, c := range []byte(text) {
		if c < ' ' && !strings.ContainsRune("\t\n\f\x1b", rune(c)) {
			controls++
		}
	}
	return strings.Count(text, "\x00") > 1+len(text)/1000 || controls > 1+len(text)/50
}

// Parse reads a file however it was saved. Front matter is optional, and keys that are not ours are passed over.
func Parse(raw []byte) (n Note, err error) {
	text := strings.TrimRight(disk.Text(raw), "\x00\x1a")
	if isBinary(text) {
		return n, errors.New("it is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
	}
	text = strings.ReplaceAll(text, "\x00", "")
	if start := opening.FindStringIndex(text); start != nil {
		end := closing.FindStringIndex(text[start[1]:])
		if end == nil {
			return n, errors.New("its front matter has no closing ---")
		}
		// The blank lines make the parser count lines as the file does.
		front := strings.Repeat("\n", strings.Count(text[:start[1]], "\n")) + text[start[1]:start[1]+end[0]]
		if err := n.readFront(oddSpace.ReplaceAllString(front, "$1 ")); err != nil {
			return Note{}, fmt.Errorf("its front matter is not valid: %w", err)
		}
		text = text[start[1]+end[1]:]
	}
	n.Text = trimBlankLines(text)
	n.Kind = strings.ToLower(n.Kind)
	if !slices.Contains(Kinds, n.Kind) {
		n.Kind = Fact
	}
	return n, nil
}

// WithText returns a note's file with another text, and its front matter as it was.
func WithText(raw []byte, text string) []byte {
	file, front := disk.Text(raw), ""
	if start := opening.FindStringIndex(file); start != nil {
		if end := closing.FindStringIndex(file[start[1]:]); end != nil {
			front = file[:start[1]+end[1]] + "\n\n"
		}
	}
	if front == "" && opening.MatchString(text) { // which would be read as front matter
		front = "---\n---\n\n"
	}
	return []byte(front + trimBlankLines(text) + "\n")
}

var yamlLine = regexp.MustCompile(`line \d+`)

func (n *Note) readFront(text string) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil { // whose message may quote the file
		return errors.New("a YAML mistake near " + cmp.Or(yamlLine.FindString(err.Error()), "the top"))
	}
	if len(document.Content) == 0 {
		return nil
	}
	front := document.Content[0]
	if front.Kind != yaml.MappingNode {
		return errors.New("it must be lines of key: value")
	}
	values := map[string][]string{}
	for pair := range slices.Chunk(front.Content, 2) {
		values[strings.ToLower(pair[0].Value)] = scalars(pair[1])
	}
	var created string
	for _, p := range n.properties(&created) {
		if found := values[p.key]; len(found) > 0 {
			*p.value = found[0]
		}
	}
	n.ID = strings.ToLower(n.ID)
	n.Supersedes = linkTarget(n.Supersedes)
	n.Created = parseTime(created)
	n.Labels = slices.Concat(values["title"], values["aliases"], values["tags"])
	n.Generated = slices.Contains(values["generated_by"], "aforesaid")
	return nil
}

// scalars gives values as they are written, so that an id of digits stays text.
// A link without quotes is a list in a list.
func scalars(node *yaml.Node) (values []string) {
	if value := strings.TrimSpace(node.Value); node.Kind == yaml.ScalarNode && node.Tag != "!!null" && value != "" {
		return []string{value}
	}
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			values = append(values, scalars(item)...)
		}
	}
	return values
}

// linkTarget reduces [[folder/Name.md#heading|label]] to name.
func linkTarget(link string) string {
	link = strings.Trim(link, "[]")
	if end := strings.IndexAny(link, "#|"); end >= 0 {
		link = link[:end]
	}
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(link[strings.LastIndex(link, "/")+1:])), ".md")
}

func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return t
		}
	}
	return time.Time{}
}

// trimBlankLines keeps the indent of the first line, which a snippet needs.
func trimBlankLines(text string) string {
	text = strings.TrimRight(text, " \t\r\n")
	blank := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	return text[strings.LastIndex(text[:blank], "\n")+1:]
}

// Statement is the note's subject, relation and object as a line.
func (n Note) Statement() string {
	return strings.Join(strings.Fields(n.Subject+" "+n.Relation+" "+n.Object), " ")
}

package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// actions classifies the agents' built-in tools by lower-case name.
var actions = map[string]Action{
	"bash": ActionRun, "powershell": ActionRun, "shell": ActionRun, "shell_command": ActionRun,
	"exec_command": ActionRun, "local_shell": ActionRun, "run_shell_command": ActionRun, "run_terminal_cmd": ActionRun,
	"container.exec": ActionRun, "run_terminal_command_v2": ActionRun, "run_commands": ActionRun, "run_in_terminal": ActionRun,

	"read": ActionRead, "notebookread": ActionRead, "read_file": ActionRead, "view_image": ActionRead,
	"view": ActionRead, "readfile": ActionRead, "read_many_files": ActionRead, "read_file_v2": ActionRead, "read_files": ActionRead,

	"edit": ActionEdit, "multiedit": ActionEdit, "write": ActionEdit, "notebookedit": ActionEdit,
	"patch": ActionEdit, "apply_patch": ActionEdit, "applypatch": ActionEdit, "replace": ActionEdit, "write_file": ActionEdit, "create": ActionEdit,
	"strreplace": ActionEdit, "str_replace": ActionEdit, "search_replace": ActionEdit, "edit_file": ActionEdit, "delete": ActionEdit,
	"edit_file_v2": ActionEdit, "delete_file": ActionEdit,
	"editor": ActionEdit, "create_file": ActionEdit, "replace_string_in_file": ActionEdit, "multi_replace_string_in_file": ActionEdit,
	"insert_edit_into_file": ActionEdit, "edit_notebook_file": ActionEdit,
}

var (
	// pathArgument matches names such as path, file_paths and targetFile.
	pathArgument = regexp.MustCompile(`(?:^|[_-])(?i:(?:file_?)?paths?|file(?:_?name)?s?|dirs?|director(?:y|ies)|notebook)$|[a-z](?:Paths?|File(?:[nN]ame)?s?|Dirs?|Directory)$`)
	// fileToolArguments name paths only where the tool is about files.
	fileToolArguments = []string{"source", "destination", "src", "dest", "include"}
)

// namesPath leaves out a command's working directory.
func namesPath(argument string) bool {
	return pathArgument.MatchString(argument) && !strings.HasPrefix(argument, "work")
}

// describeCall makes the Entry for a call of tool with args.
func describeCall(tool string, args object) Entry {
	e := Entry{Tool: tool, Action: actions[strings.ToLower(tool)]}
	e.addArgumentFiles(args, 0)
	switch e.Action {
	case ActionRun:
		e.Text = cmp.Or(shellCommand(args.get("command")), shellCommand(args.get("cmd")))
		if strings.Contains(e.Text, "apply_patch") {
			e.addPatchFiles(e.Text)
			if len(e.Files) > 0 && strings.HasPrefix(e.Text, "apply_patch") {
				e.Action, e.Diff = ActionEdit, hunksOf(e.Text)
				e.Text = strings.Join(e.Files, " ")
			}
		}
	case ActionRead:
		e.Text = strings.Join(e.Files, " ")
	case ActionEdit:
		e.Text, e.Diff = strings.Join(e.Files, " "), diffOf(args, 0)
	default:
		if plan := args.str("plan"); plan != "" && strings.Contains(strings.ToLower(tool), "exit") {
			e.Plan, e.Files = plan, nil
			break
		}
		e.Text = summarise(args)
	}
	return e
}

// arguments reads a call's arguments: an object, one written as a string, or
// free text such as a patch.
func arguments(call object, name string) object {
	v := call.get(name)
	if v.Type != gjson.String {
		return asObject(v)
	}
	if args, ok := parseObject(v.Str); ok {
		return args
	}
	return object{{"input", v.Raw}}
}

// addArgumentFiles adds the paths in args, and in the objects nested in them.
func (e *Entry) addArgumentFiles(args object, depth int) {
	const maxDepth = 4
	for _, arg := range args {
		named := namesPath(arg.name) || slices.Contains(fileToolArguments, arg.name) && strings.Contains(strings.ToLower(e.Tool), "file")
		patch := patchArgument.MatchString(arg.name)
		if !named && !patch && !hasAnyPrefix(arg.raw, "{", "[") {
			continue
		}
		for _, v := range gjson.Parse(arg.raw).Array() {
			switch {
			case v.IsObject() && depth < maxDepth:
				e.addArgumentFiles(asObject(v), depth+1)
			case patch:
				e.addPatchFiles(v.Str)
			case named && !strings.Contains(v.Str, "\n"):
				e.addFile(v.Str)
			}
		}
	}
}

func (e *Entry) addFile(path string) {
	if path != "" && !slices.Contains(e.Files, path) {
		e.Files = append(e.Files, path)
	}
}

func (e *Entry) addPatchFiles(patch string) {
	for line := range strings.Lines(patch) {
		if hasAnyPrefix(line, "*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ") {
			_, path, _ := strings.Cut(line, ": ")
			e.addFile(strings.TrimSpace(path))
		}
	}
}

// shellCommand reads a command line or an argument list. Of a list that only
// hands a script to a shell, it returns the script.
func shellCommand(v gjson.Result) string {
	var words []string
	for _, word := range v.Array() {
		words = append(words, word.String())
	}
	if n := len(words); n >= 3 && strings.Contains(strings.ToLower(words[0]), "sh") &&
		slices.Contains([]string{"-c", "-lc", "-Command"}, words[n-2]) {
		return words[n-1]
	}
	return strings.Join(words, " ")
}

// summarise lists arguments one to a line. Each is whole or left out, since half
// a credential would escape redaction.
func summarise(args object) string {
	var lines []string
	for _, arg := range args {
		if value := gjson.Parse(arg.raw).String(); value != "" && !looksEncoded(value) {
			lines = append(lines, arg.name+": "+value)
		}
	}
	return strings.Join(lines, "\n")
}

// looksEncoded reports whether value holds an inline image or similar binary data.
func looksEncoded(value string) bool {
	return strings.Contains(value, ";base64,") || len(value) > 4096 && !strings.ContainsAny(value, " \n")
}

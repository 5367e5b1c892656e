package e2e

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

var listExports = flag.Bool("list-exports", false, "add new exported names to their listing")

// typeOf knows the type of a literal, and of what a generic constructor such as newMethod returns.
func typeOf(value ast.Expr) string {
	if literal, ok := value.(*ast.CompositeLit); ok {
		return types.ExprString(literal.Type)
	}
	if match := constructorCall.FindStringSubmatch(types.ExprString(value)); match != nil {
		return match[1]
	}
	return ""
}

var constructorCall = regexp.MustCompile(`^new\w*([A-Z][a-z]+\[.*?\])\(`)

// exportsOf returns a line for each exported name and field, with its type.
func exportsOf(file *ast.File) (lines []string) {
	add := func(words ...string) {
		lines = append(lines, file.Name.Name+" "+strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv != nil {
				name = types.ExprString(n.Recv.List[0].Type) + "." + name
			}
			if ast.IsExported(strings.TrimPrefix(name, "*")) {
				add(name, types.ExprString(n.Type))
			}
		case *ast.ValueSpec:
			for i, name := range n.Names {
				kind := ""
				if n.Type != nil {
					kind = types.ExprString(n.Type)
				} else if i < len(n.Values) {
					kind = typeOf(n.Values[i])
				}
				add(name.Name, kind)
			}
		case *ast.TypeSpec:
			fields, ok := n.Type.(*ast.StructType)
			if !ok {
				add(n.Name.Name, types.ExprString(n.Type))
				break
			}
			add(n.Name.Name, "struct")
			for _, field := range fields.Fields.List {
				kind := types.ExprString(field.Type)
				if field.Tag != nil {
					kind += " " + field.Tag.Value
				}
				if field.Names == nil {
					add(n.Name.Name, "embeds", kind)
				}
				for _, name := range field.Names {
					add(n.Name.Name+"."+name.Name, kind)
				}
			}
		default:
			return true
		}
		return false
	})
	return lines
}

func TestNoExportedNameIsLostOrAddedUnawares(t *testing.T) {
	t.Parallel()
	u, listing := &user{t: t}, filepath.Join("testdata", "exports.list")
	var now []string
	for _, public := range []string{"hooks", "index", "rpc", "service", "transcript", "watcher"} {
		paths, err := filepath.Glob(filepath.Join(testenv.Checkout(), public, "*.go"))
		u.must(err)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
				u.must(err)
				now = append(now, exportsOf(file)...)
			}
		}
	}
	listed := strings.FieldsFunc(string(u.read(listing)), func(r rune) bool { return r == '\n' || r == '\r' })
	if *listExports {
		listed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, now))))
		u.must(os.WriteFile(listing, []byte(strings.Join(listed, "\n")+"\n"), 0o644))
	}
	for _, line := range listed {
		if !slices.Contains(now, line) {
			t.Errorf("other programs may use this, which is gone or changed: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(listed, line) {
			t.Errorf("this is new, and must then be kept for good: %s\nlist it with: go test ./e2e -run ExportedName -list-exports", line)
		}
	}
}

package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"aforesaid/internal/testenv"
)

var (
	fencedCode     = regexp.MustCompile("(?ms)^```.*?^```$")
	linkTarget     = regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)`)
	headingLine    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	absoluteTarget = regexp.MustCompile(`^[a-z]+:`)
)

func TestLinksInTheManualResolve(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(testenv.Checkout())
	pages := readManual(t, checkout)
	inReadme := map[string]bool{"README.md": true}
	for name, text := range pages {
		for _, link := range linkTarget.FindAllStringSubmatch(text, -1) {
			if absoluteTarget.MatchString(link[1]) {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if name == "README.md" {
				inReadme[target] = true
			}
			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s links to %s: %v", name, link[1], err)
			} else if hasAnchor && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s, but %s has no such heading", name, link[1], target)
			}
		}
	}
	for name := range pages {
		if !inReadme[name] {
			t.Errorf("README.md does not link to %s", name)
		}
	}
}

// readManual returns the text of each page by its path, without code blocks.
func readManual(t *testing.T, checkout fs.FS) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, root := range []string{"README.md", "docs"} {
		err := fs.WalkDir(checkout, root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".md" {
				return err
			}
			text, err := fs.ReadFile(checkout, name)
			pages[name] = fencedCode.ReplaceAllString(string(text), "")
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return pages
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(text string) (anchors []string) {
	for _, heading := range headingLine.FindAllStringSubmatch(text, -1) {
		words := notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

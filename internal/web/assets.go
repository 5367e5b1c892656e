package web

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/kinds"
)

//go:embed ui/page
var embedded embed.FS

// contentTypes stands in for the system's table, which on Windows can call a
// script plain text. Files of any other kind are not served.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// serveAsset needs no token: the assets are the same for everyone.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	content, err := asset(name)
	contentType, known := contentTypes[path.Ext(name)]
	if err != nil || !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(content) // the browser has gone
}

// asset returns a file of the page. Two are made from the tables of agents and kinds.
func asset(name string) (content []byte, err error) {
	switch name {
	case "core/lists.js":
		var agents [][]string
		for _, a := range agent.All {
			agents = append(agents, []string{a.Name, a.Title})
		}
		lists, err := json.Marshal([]any{agents, kinds.All})
		return fmt.Appendf(nil, "export const [AGENTS, KINDS] = %s;\n", lists), err
	case "styles/agents.css":
		for _, a := range agent.All {
			if a.Color != "" {
				content = fmt.Appendf(content, "[data-agent=%q] { --agent: %s; }\n", a.Name, a.Color)
			}
		}
		return content, nil
	}
	return embedded.ReadFile("ui/page/" + name)
}

//nolint:staticcheck // roots are deprecated, but editors have no other way to name their folder
package mcp

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"aforesaid/internal/base/disk"
)

const (
	rootsTimeout = 3 * time.Second
	// From this protocol version on, a server asks for roots in a call's result.
	askByResultSince = "2026-07-28"
	rootsQuestion    = "roots"
)

// projectDir returns the folder that a call is about, or else a question for the
// agent to answer before it calls again.
func (s *server) projectDir(ctx context.Context, req *sdk.CallToolRequest) (dir string, question *sdk.CallToolResult) {
	var roots *sdk.ListRootsResult
	switch capabilities := req.ClientCapabilities(); {
	case capabilities == nil || capabilities.RootsV2 == nil || s.rootsFailed.Load():
	case req.ProtocolVersion() < askByResultSince:
		asking, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		var err error
		roots, err = req.Session.ListRoots(asking, nil)
		s.rootsFailed.Store(err != nil && ctx.Err() == nil)
	case req.Params.RequestState == "" && len(req.Params.InputResponses) == 0:
		return "", &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{rootsQuestion: &sdk.ListRootsParams{}}, RequestState: rootsQuestion}
	default:
		roots, _ = req.Params.InputResponses[rootsQuestion].(*sdk.ListRootsResult)
	}
	if roots == nil {
		return s.Dir, nil
	}
	return chooseDir(s.Dir, roots.Roots), nil
}

// chooseDir prefers the server's own folder, since a marker may lie between it and
// its root. An editor starts servers anywhere, and then its first root counts.
func chooseDir(own string, roots []*sdk.Root) string {
	first := ""
	for _, root := range roots {
		dir := localFolder(root)
		if dir != "" && disk.Within(disk.Resolve(dir), disk.Resolve(own)) {
			return own
		}
		first = cmp.Or(first, dir)
	}
	return cmp.Or(first, own)
}

// localFolder is empty for a root that is not a folder on this machine.
func localFolder(root *sdk.Root) string {
	if root == nil {
		return ""
	}
	// Not every client escapes its paths.
	paths := []string{strings.TrimPrefix(root.URI, "file://")}
	if uri, err := url.Parse(root.URI); err == nil && uri.Scheme == "file" && (uri.Host == "" || uri.Host == "localhost") {
		paths = append(paths, uri.Path)
	}
	for _, path := range paths {
		if runtime.GOOS == "windows" {
			path = strings.TrimPrefix(path, "/")
		}
		if filepath.IsAbs(path) && disk.IsDir(path) {
			return filepath.Clean(path)
		}
	}
	return ""
}

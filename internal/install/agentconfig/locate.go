// Package agentconfig puts our hooks and our MCP server into agents' settings, finds
// them there, and takes them out again.
package agentconfig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/base/paths"
)

// Present reports whether an agent's folder exists or its program is on PATH.
func Present(a agent.Agent) bool {
	return disk.IsDir(configDir(a)) || slices.ContainsFunc(a.Programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}

// configDir is empty if the user's own folder is unknown.
func configDir(a agent.Agent) string {
	userDir, _ := os.UserHomeDir()
	dir := a.Folders.ConfigDir(userDir, os.Getenv)
	if dir != "" {
		dir, _ = filepath.Abs(dir)
	}
	return dir
}

// hooksFile returns a project's hooks file, or the user's for "". It is empty if there can be none.
func hooksFile(a agent.Agent, project string) string {
	if project != "" {
		return join(project, a.Hooks.ProjectFile)
	}
	return join(configDir(a), a.Hooks.UserFile)
}

// serversFile is hooksFile for MCP servers.
func serversFile(a agent.Agent, project string) string {
	if project != "" {
		return join(project, cmp.Or(a.Servers.ProjectFile, a.Hooks.ProjectFile))
	}
	return userServersFile(a, configDir(a), os.Getenv(a.Folders.ConfigVar) == "")
}

// userServersFile returns the file of MCP servers for the profile in dir.
func userServersFile(a agent.Agent, dir string, isDefaultProfile bool) string {
	if a.Servers.InStateFile && isDefaultProfile && dir != "" {
		dir = filepath.Dir(dir)
	}
	return join(dir, cmp.Or(a.Servers.UserFile, a.Hooks.UserFile))
}

// serversBeside returns the file of MCP servers that goes with a file of hooks,
// which may belong to another profile than this shell's.
func serversBeside(a agent.Agent, hooks record) string {
	if hooks.File == hooksFile(a, hooks.Project) {
		return serversFile(a, hooks.Project)
	}
	dir := filepath.Clean(strings.TrimSuffix(hooks.File, filepath.FromSlash(a.Hooks.UserFile)))
	return userServersFile(a, dir, dir == paths.Expand("~/"+a.Folders.Config))
}

// join is empty if either part is.
func join(dir, name string) string {
	if dir == "" || name == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// knownFiles lists an agent's files for a project or the user, then any others
// that are on record.
func knownFiles(home paths.Home, a agent.Agent, project string) (known []record) {
	hooks, servers := hooksFile(a, project), serversFile(a, project)
	if hooks != "" {
		known = append(known, record{Agent: a.Name, File: hooks, Project: project})
	}
	if servers != hooks {
		known = append(known, record{Agent: a.Name, File: servers, Project: project, ServerOnly: true})
	}
	for _, r := range loadRecords(home) {
		if r.Agent != a.Name {
			continue
		}
		if i := slices.IndexFunc(known, func(usual record) bool { return usual.File == r.File }); i >= 0 {
			known[i] = r
		} else {
			known = append(known, r)
		}
	}
	return known
}

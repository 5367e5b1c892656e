package memory

import (
	"cmp"
	"path/filepath"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
	"aforesaid/internal/store"
)

// This file finds the directory that a document is about, whose project and privacy rules it takes.

// subjectOnDisk is the document's own folder, except for one of Claude Code's memory files.
// The name of their folder cannot be turned back into a path, so the transcripts are
// asked. It returns "" if they do not tell.
func subjectOnDisk(path string) string {
	const mostTranscripts = 10
	folder := agent.ClaudeMemoryFolder(path)
	if folder == "" {
		return filepath.Dir(path)
	}
	projects, name := filepath.Split(folder)
	asked, inexact := 0, ""
	// Sessions that began in subfolders have folders whose names go on from this one, and so come after it.
	folders, _ := disk.ReadDir(projects) // what cannot be listed tells nothing
	for _, other := range folders {
		if other.Name() != name && !strings.HasPrefix(other.Name(), name+"-") {
			continue
		}
		files, _ := disk.ReadDir(filepath.Join(projects, other.Name()))
		for _, file := range files {
			if filepath.Ext(file.Name()) != ".jsonl" || asked == mostTranscripts {
				continue
			}
			asked++
			began := BeganIn(filepath.Join(projects, other.Name(), file.Name()))
			if dir := ancestorNamed(began, name); dir != "" {
				return dir
			}
			if other.Name() != name {
				break // its other transcripts began there too
			}
			inexact = cmp.Or(inexact, began) // a very long name is cut short
		}
	}
	return inexact
}

func ancestorNamed(dir, name string) string {
	for agent.ClaudeFolderName(dir) != name {
		if dir == "" || filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// subject falls back on the stored projects, since Claude Code keeps its memory files
// for longer than its transcripts. It returns "" unless exactly one fits.
func (c portion) subject(v store.View) (dir string, err error) {
	if c.subjectOnDisk != "" {
		return c.subjectOnDisk, nil
	}
	name := filepath.Base(agent.ClaudeMemoryFolder(c.path))
	projects, err := v.AllProjects()
	for _, p := range projects {
		if agent.ClaudeFolderName(p.Root) == name {
			if dir != "" {
				return "", err
			}
			dir = p.Root
		}
	}
	return dir, err
}

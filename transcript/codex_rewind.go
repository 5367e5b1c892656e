package transcript

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"aforesaid/internal/agent"
	"aforesaid/internal/base/disk"
)

// rewindFiles undoes what a rewind has left behind. The session then goes on in a
// new file, whose header says how much of an earlier one still counts.
func (p *codex) rewindFiles(c *conversation, base object) {
	days := filepath.Dir(filepath.Dir(filepath.Dir(filepath.Dir(c.path))))
	name := "rollout-*" + c.Session + "*.jsonl"
	beside, _ := fs.Glob(disk.DirFS(filepath.Dir(c.path)), name) // a folder that cannot be listed has none
	files := joinAll(filepath.Dir(c.path), beside)
	if filepath.Base(days) == "sessions" {
		byDay, _ := fs.Glob(disk.DirFS(days), "*/*/*/"+name)
		files = joinAll(days, byDay)
	}
	from := slices.IndexFunc(files, func(file string) bool { return strings.HasSuffix(file, base.str("thread_id")+".jsonl") })
	own := slices.Index(files, c.path)
	if from < 0 || own < from {
		return
	}
	offset := base.get("end_byte_offset").Int()
	for _, file := range files[from:own] {
		for _, key := range exchangesFrom(file, offset) {
			c.add(Entry{Kind: Rewind, Key: "rewind:" + key, Exchange: key})
		}
		offset = 0
	}
}

func joinAll(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// exchangesFrom lists the exchanges of a Codex file that begin at offset or later.
func exchangesFrom(path string, offset int64) (keys []string) {
	src, err := openSource(path)
	if err != nil {
		return nil
	}
	defer src.file.Close()
	header, _ := src.lineLength(utf8Text, 0)
	r := reader{src: src, state: state{Agent: agent.Codex}, parser: &codex{inRewind: true}}
	r.conv = conversation{thread: &r.Thread, path: path, reread: r.reread}
	r.readLines(src.read(span{0, header}), true)
	r.Offset = max(r.Offset, offset)
	for more := true; more; r.conv.entries = nil {
		more = r.readChunk()
		for _, e := range r.conv.entries {
			if e.Kind == Prompt || e.Kind == Command {
				keys = append(keys, e.Key)
			}
		}
	}
	return keys
}

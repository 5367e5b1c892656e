package indexer

import "aforesaid/internal/store"

// Verify starts a rebuild if the index's files have been harmed.
func (f *Indexer) Verify() { f.RebuildIfDamaged(f.index.Verify()) }

// Ahead reports whether the index has seen commits that the record lacks. Ask
// before Run, which makes the index again.
func (f *Indexer) Ahead(now store.Position) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.at.Database == now.Database && (f.at.Epoch > now.Epoch || f.at.Seq > now.Seq)
}

package memory

// An agent may keep a session in two places, under different keys. The one that was read first is kept.

// isTakenFromTwin reports whether the session's other record is stored, or was and has been forgotten.
func (w *sessionWriter) isTakenFromTwin() (bool, error) {
	if w.twin.Prefix == "" {
		return false, nil
	}
	if w.stored.Num != 0 {
		return w.Tx.HasKeyStarting(w.stored.Num, w.twin.Prefix)
	}
	var ids []string
	for _, key := range w.twin.First {
		ids = append(ids, w.idOf(key))
	}
	return w.Tx.HasTombstone(ids...)
}

// leaveToTwin keeps the part out for good, or it would come in once the other record's exchanges are forgotten.
func (w *sessionWriter) leaveToTwin() error {
	var ids []string
	for _, entry := range w.entries {
		if opens(entry) {
			ids = append(ids, w.idOf(entry.Key))
		}
	}
	return w.withhold(ids...)
}

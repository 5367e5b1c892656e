package archive

import (
	"cmp"
	"maps"
	"slices"
)

// noteOrder notices an exchange that arrives after a later one of its session.
func (s *importStep) noteOrder(item Item, r *Memory) error {
	key := [2]string{r.Agent, r.Session}
	latest, known := s.latestOrder[key]
	if !known {
		session, sessionErr := s.v.Session(r.Agent, r.Session)
		num, lastErr := s.v.LastExchange(session.Num)
		id, idErr := s.v.MemoryID(num)
		last, err := stateOf(s.v, id)
		if err := cmp.Or(sessionErr, lastErr, idErr, err); err != nil {
			return err
		}
		latest = last.Order
	}
	s.latestOrder[key] = max(latest, item.Order)
	if item.Order < latest {
		s.disordered[key] = true
	}
	return nil
}

// restoreOrder stores the exchanges of those sessions again, in the order of the machine that
// captured them. Much goes by that order, such as where a session ended.
func (s *importStep) restoreOrder() error {
	for _, key := range slices.SortedFunc(maps.Keys(s.disordered), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		session, sessionErr := s.v.Session(key[0], key[1])
		ids, err := s.v.ExchangeIDs(session.Num)
		states := map[string]state{}
		for _, id := range ids {
			var stateErr error
			states[id], stateErr = stateOf(s.v, id)
			err = cmp.Or(err, stateErr)
		}
		if err := cmp.Or(sessionErr, err); err != nil {
			return err
		}
		// Orders from two machines cannot be compared.
		if slices.ContainsFunc(ids, func(id string) bool { return !states[id].isCopy() || states[id].Machine != states[ids[0]].Machine }) {
			continue
		}
		moving := false
		for i, id := range slices.SortedStableFunc(slices.Values(ids), func(a, b string) int { return cmp.Compare(states[a].Order, states[b].Order) }) {
			if moving = moving || id != ids[i]; moving {
				if err := s.Tx.MoveToEnd(id, states[id].Previous, session.Age); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

package index

import "aforesaid/internal/base/ablate"

// contextHits is how many of the best documents have their sessions
// scored again in context.
const contextHits = 50

// A conversation names its subject once and then says "it". So a term also
// counts, a little, for the exchanges around it and for its whole session.
var (
	neighbourWeight = float32(ablate.Weight("neighbours", 1))
	toNext          = float32(ablate.Weight("next", 0.15)) * neighbourWeight
	// toAnswer replaces toNext after a question.
	toAnswer      = float32(ablate.Weight("answer", 0.45)) * neighbourWeight
	toOthers      = float32(ablate.Weight("others", 0.1)) * neighbourWeight
	sessionWeight = float32(ablate.Weight("session", 0.3))
	// A term in more than this share of documents says nothing of their neighbours.
	commonShare = ablate.Weight("commonShare", 0.25)
)

type sessionScore struct {
	session          uint32
	frequency, score float32
}

// addContext raises the scores of the documents in the best hits' sessions. It
// adds no document that has no match of its own.
func (s *scorer) addContext(lists []list, best []Hit) {
	var sessions []sessionScore
	for _, hit := range best {
		if hit.Session != 0 && s.sessions[hit.Session] == 0 {
			sessions = append(sessions, sessionScore{session: hit.Session})
			s.sessions[hit.Session] = int32(len(sessions))
		}
	}
	var near []posting
	for _, l := range lists {
		if l.field != textField {
			continue
		}
		near = near[:0]
		for _, p := range s.postings[l.from:l.to] {
			if place := s.sessions[p.session]; place != 0 {
				sessions[place-1].frequency += p.frequency
				near = append(near, p)
			}
		}
		if float64(l.length) <= commonShare*float64(s.catalog.docs) {
			s.spread(near, l.weight)
		}
		s.scoreSessions(sessions, l)
	}
	for _, id := range s.scored {
		c := &s.scores[id]
		if place := s.sessions[s.catalog.at(id).Session]; place != 0 {
			c.score += sessionWeight * sessions[place-1].score
		} else { // it has no session, or one that was not scored
			c.score += sessionWeight * c.score
		}
	}
	for _, session := range sessions {
		s.sessions[session.session] = 0
	}
}

// scoreSessions is BM25 with each session as one document.
func (s *scorer) scoreSessions(sessions []sessionScore, l list) {
	average := float32(s.catalog.terms()) / float32(max(s.catalog.sessions, 1))
	for i := range sessions {
		if session := &sessions[i]; session.frequency > 0 {
			length := float32(s.catalog.sessionTerms[session.session]) / average
			// The frequencies are already scaled by their documents' lengths.
			session.score += l.weight * saturate(session.frequency/max(1, 1-lengthEffect+lengthEffect*length))
			session.frequency = 0
		}
	}
}

// spread adds what one term is worth to the neighbours of its postings.
func (s *scorer) spread(postings []posting, weight float32) {
	var reached []uint32
	addTo := func(id uint32, frequency float32) *record {
		r := s.catalog.find(id)
		if c := &s.scores[id]; r != nil && c.score > 0 && frequency > 0 {
			if c.frequency == 0 {
				reached = append(reached, id)
			}
			c.frequency += frequency
		}
		return r
	}
	for _, p := range postings {
		r := addTo(p.id, p.frequency)
		if r == nil {
			continue
		}
		forward := toNext
		if r.endsInQuestion {
			forward = toAnswer
		}
		if next := addTo(r.next, forward*p.frequency); next != nil {
			addTo(next.next, toOthers*p.frequency)
		}
		if previous := addTo(r.Previous, toOthers*p.frequency); previous != nil {
			addTo(previous.Previous, toOthers*p.frequency)
		}
	}
	for _, id := range reached {
		c := &s.scores[id]
		c.score += weight * saturate(c.frequency)
		c.frequency = 0
	}
	for _, p := range postings { // counted once alone, and again just now
		s.scores[p.id].score -= weight * saturate(p.frequency)
	}
}

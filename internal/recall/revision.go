package recall

import (
	"slices"
	"strings"

	"aforesaid/internal/base/ablate"
	"aforesaid/internal/base/kinds"
	"aforesaid/internal/store"
	"aforesaid/internal/text/pattern"
	"aforesaid/internal/text/prose"
	"aforesaid/internal/text/words"
)

var revisions = ablate.Weight("revisions", 1) > 0

// ousting are the ways of putting one thing in another's place that say so in other words.
const ousting = `\b(?:swap(?:ped)? (?:\S+ ){1,4}(?:for|with)|use (?:\S+ ){1,6}rather than|rip(?:ped)? out|ditch\w*|g[eo]t rid of|stop(?:ped)? using|in favou?r of|` +
	`now,? not|port(?:ed)? (?:\S+ ){1,4}from \S+ to|from today)\b|改为|改成|迁移`

// Words cannot show that two memories disagree. They can show that both make a
// choice about what was asked, and then the later is the one to trust.
var (
	choosing = pattern.Lazy(`(?i)\b(?:we|let's|team)(?:'ll|'re| will| are| should| now)? (?:use|using|go(?:ing)? with|keep)\b|^(?:(?:actually|ok|so|please|just),? )?use\b|` +
		`\b(?:decid\w+|decision|cho(?:se|ose|sen)|picked|settled on|agreed|went with|from now on|i(?:'d)? recommend)\b|^the (?:\S+ ){1,3}(?:uses|runs on)\b|决定|选择|採用`)
	changing = pattern.Lazy(`(?i)\b(?:replac\w+|switch\w*|migrat\w+|mov(?:e|ed|ing) (?:\S+ ){0,4}(?:to|from|off)|chang(?:e|ed|ing) (?:\S+ ){0,4}(?:to|from)|` +
		`instead|no longer|any ?more|revers\w+|revert\w*|drop(?:ped|ping)?|abandon\w*|supersed\w+|now (?:uses?|runs?|is|lives)|(?:uses?|runs on|is on) \S+ now|rais(?:e|ed)|lower(?:ed)?)\b|改用|换成|替换|不再|` + ousting)
	displacing = pattern.Lazy(`(?i)\b(?:replac\w+ (?:\S+ ){1,4}(?:with|by)|instead of|no longer|(?:switch|migrat|mov)\w* (?:\S+ ){0,4}(?:from|off))\b|改用|换成|替换|` + ousting)
)

// stance is what a memory says of the query's subject.
type stance struct {
	// terms are those of the sentences that make or change a choice about it.
	terms   map[string]bool
	changes bool
	// mentions are the terms of all the sentences about it.
	mentions map[string]bool
	// displaces is set where one thing is said to take another's place.
	displaces bool
}

func (rk *ranking) stance(m *match) stance {
	if m.stance.terms != nil {
		return m.stance
	}
	m.stance.terms, m.stance.mentions = map[string]bool{}, map[string]bool{}
	for _, text := range statements(m.Memory) {
		for line := range strings.Lines(text) {
			for _, sentence := range prose.Sentences(line) {
				tokens := words.Tokens(sentence)
				if !slices.ContainsFunc(tokens, func(t words.Token) bool { return rk.isSubject(t.Term) }) {
					continue
				}
				for _, token := range tokens {
					m.stance.mentions[token.Term] = true
				}
				changes := changing().MatchString(sentence)
				m.stance.displaces = m.stance.displaces || changes && displacing().MatchString(sentence)
				if changes || choosing().MatchString(sentence) {
					m.stance.changes = m.stance.changes || changes
					for _, token := range tokens {
						m.stance.terms[token.Term] = true
					}
				}
			}
		}
	}
	return m.stance
}

// statements are where a choice is stated: the start of the prompt, and the
// ends of the last reply. The middle of a long text weighs options.
func statements(m store.Memory) []string {
	const room = 600
	asked, answer := "", ""
	for _, entry := range m.Entries {
		switch entry.Role {
		case store.RoleTool:
		case store.RoleReply:
			answer = entry.Text
		default:
			asked += entry.Text + "\n"
		}
	}
	return []string{asked[:min(len(asked), room)], prose.BothEnds(answer, room)}
}

func (rk *ranking) isSubject(term string) bool {
	at, asked := rk.query.position[term]
	return asked && rk.query.terms[at].Weight == 1 && rk.query.tiers[at] != prose.Routine
}

// revises reports whether later seems to overrule earlier on what was asked.
func (rk *ranking) revises(later, earlier *match) bool {
	if later.Undone || later.Sender == store.SenderImport || later.Kind == kinds.Checkpoint && later.Session != 0 { // the last two only repeat, and are dated later
		return false
	}
	if !revisions || !later.Time.After(earlier.Time) || later.Project != earlier.Project {
		return false
	}
	before := rk.stance(earlier)
	if len(before.terms) == 0 {
		return rk.displaces(later, before)
	}
	after := rk.stance(later)
	var subject, shared float64
	for term, at := range rk.query.position {
		if before.terms[term] && rk.isSubject(term) {
			subject += rk.rarity(at)
			if after.terms[term] {
				shared += rk.rarity(at)
			}
		}
	}
	if after.changes {
		return shared >= subject/3
	}
	return shared >= subject*0.99
}

// displaces is for an earlier memory that only says how things are, as in "the
// queue is on Redis". The later one must replace something, and name most of
// what the earlier one names.
func (rk *ranking) displaces(later *match, before stance) bool {
	if !displacing().MayMatch(strings.Join(statements(later.Memory), "\n")) {
		return false
	}
	after := rk.stance(later)
	if !after.displaces {
		return false
	}
	var named, shared int
	for term := range before.mentions {
		if prose.Commonness(term) == prose.Specific {
			named++
			if after.terms[term] {
				shared++
			}
		}
	}
	return shared >= 2 && 3*shared >= named
}

// revisionsFirst returns the best limit of found, with each that a later one
// revises behind it. Scores stay in falling order.
func (rk *ranking) revisionsFirst(found []candidate, limit int) []candidate {
	const checked, lookAhead = 3, 10
	for at, moved := 0, 0; at < min(len(found), limit, checked+moved); at++ {
		newest := at
		for other := at + 1; other < min(len(found), at+lookAhead); other++ {
			if found[other].Time.After(found[newest].Time) && rk.revises(found[other].match, found[at].match) {
				newest = other
			}
		}
		if revision := found[newest]; newest != at {
			revision.score = found[at].score
			found = slices.Insert(slices.Delete(found, newest, newest+1), at, revision)
			at, moved = at+1, moved+1
		}
	}
	return found[:min(len(found), limit)]
}

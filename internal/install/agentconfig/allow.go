package agentconfig

import (
	"slices"

	"aforesaid/internal/install/jsonedit"
)

// This file lets an agent call the read-only tools without asking. Only the rules
// that install added are taken out again, so the file's record lists them.

const permissionsKey, allowKey = "permissions", "allow"

// ruleAt returns the position of a rule in a list, or -1.
func ruleAt(list jsonedit.Node, rule string) int { return slices.Index(texts(list), rule) }

// stillAllowed leaves out the rules that the user has taken out. If one comes back, it is theirs.
func (s *settings) stillAllowed(rules []string) []string {
	list := s.doc.Root().Key(permissionsKey).Key(allowKey)
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return list.Kind() != jsonedit.Array || ruleAt(list, rule) < 0 })
}

// updateAllowed leaves the rules as they are unless opts says otherwise.
func (s *settings) updateAllowed(opts Options) error {
	switch {
	case opts.NoServer, opts.AllowTools != nil && !*opts.AllowTools:
		return s.disallow()
	case opts.AllowTools == nil || !s.hasHooks || len(s.agent.Servers.ReadOnlyRules) == 0:
		return nil
	}
	permissions := s.doc.Root().Key(permissionsKey)
	list := permissions.Key(allowKey)
	if err := permissions.Expect(jsonedit.Object); err != nil {
		return err
	}
	if err := list.Expect(jsonedit.Array); err != nil {
		return err
	}
	for _, rule := range s.agent.Servers.ReadOnlyRules {
		if ruleAt(list, rule) >= 0 {
			continue
		}
		if err := list.Append(rule); err != nil {
			return err
		}
		s.allowed = append(s.allowed, rule)
	}
	return nil
}

func (s *settings) disallow() error {
	if len(s.allowed) == 0 {
		return nil
	}
	permissions, originally := s.doc.Root().Key(permissionsKey), s.original.Root().Key(permissionsKey)
	list := permissions.Key(allowKey)
	for _, rule := range s.allowed {
		if at := ruleAt(list, rule); at >= 0 {
			if err := list.Index(at).Remove(); err != nil {
				return err
			}
		}
	}
	s.allowed = nil
	if isEmpty(list) && isAbsent(originally.Key(allowKey)) {
		if err := list.Remove(); err != nil {
			return err
		}
	}
	if isEmpty(permissions) && isAbsent(originally) {
		return permissions.Remove()
	}
	return nil
}

// Allowed lists the rules that the change adds or keeps, or that it takes out with the rest of ours.
func (c *Change) Allowed() []string { return c.record.Allowed }

// WouldAllow reports whether Options.AllowTools would add a rule to any settings file.
func WouldAllow(opts Options) bool {
	opts.AllowTools = new(true)
	return slices.ContainsFunc(Install(opts), func(c *Change) bool { return c.Err == nil && len(c.record.Allowed) > len(c.oldRecord.Allowed) })
}

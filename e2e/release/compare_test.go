package release

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// facts is a set of statements about an interface, such as "status --json .pid is a float64".
type facts map[string]bool

// addFields adds the path and type of each field in a JSON value.
func (f facts) addFields(path string, value any) {
	switch value := value.(type) {
	case object:
		for name, field := range value {
			f[path+"."+name] = true
			f.addFields(path+"."+name, field)
		}
	case []any:
		for _, item := range value {
			f.addFields(path+"[]", item)
		}
	case nil:
	default:
		f[fmt.Sprintf("%s is a %T", path, value)] = true
	}
}

// hasPrefix reports whether any fact starts so.
func (f facts) hasPrefix(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(f)), func(fact string) bool { return strings.HasPrefix(fact, prefix) })
}

func wantFacts(t *testing.T, old, today facts) {
	t.Helper()
	if len(old) == 0 {
		t.Fatal("nothing was learned from the release")
	}
	for _, fact := range slices.Sorted(maps.Keys(old)) {
		if !today[fact] {
			t.Errorf("lost: %s", fact)
		}
	}
	t.Logf("%d facts compared", len(old))
}

// difference names a part of old that today lacks, apart from the ignored
// fields, or returns "". Today may have more fields, and more items in an array.
func difference(old, today any, ignored []string) string {
	switch old := old.(type) {
	case object:
		fields, _ := today.(object)
		for _, name := range slices.Sorted(maps.Keys(old)) {
			if lost := difference(old[name], fields[name], ignored); lost != "" && !slices.Contains(ignored, name) {
				return "." + name + lost
			}
		}
	case []any:
		rest, _ := today.([]any)
		for _, item := range old {
			at := slices.IndexFunc(rest, func(other any) bool { return difference(item, other, ignored) == "" })
			if at < 0 {
				return fmt.Sprintf(" lacks, or has out of order: %v\nin: %v", item, today)
			}
			rest = rest[at+1:]
		}
	case nil:
	default:
		if old != today {
			return fmt.Sprintf(" was %#v, and is %#v", old, today)
		}
	}
	return ""
}

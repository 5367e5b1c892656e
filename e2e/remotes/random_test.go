package remotes

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

// A trial does random things on three machines, and remembers what must come of them.
type trial struct {
	*rand.Rand
	*place
	machines []*machine
	sessions map[*machine][]*world.Transcript
	isDown   bool
	// words counts those handed out. kept are in exchanges, or in notes that nobody has edited since.
	words           int
	kept, forgotten map[string]bool
}

// word returns one that no other text has, even in part.
func (r *trial) word() string {
	r.words++
	word := "zq" + strings.Map(func(digit rune) rune { return rune("bcdfghjkmn"[digit-'0']) }, fmt.Sprintf("%04d", r.words)) + "x"
	r.kept[word] = true
	return word
}

func (r *trial) pick(m *machine, kind string) (rpc.Memory, bool) {
	hits := call(m, rpc.MemorySearch, rpc.SearchParams{Kind: kind, K: 1000}).Hits
	if len(hits) == 0 {
		return rpc.Memory{}, false
	}
	memory, err := world.Call(m.World, rpc.MemoryGet, rpc.GetParams{ID: hits[r.IntN(len(hits))].ID})
	return memory, err == nil // a sync in the background may have erased it
}

func wordsIn(text string) (words []string) {
	for word := range strings.FieldsSeq(text) {
		if strings.HasPrefix(word, "zq") {
			words = append(words, word)
		}
	}
	return words
}

func (r *trial) appendTo(m *machine) {
	if len(r.sessions[m]) == 0 || r.IntN(4) == 0 {
		r.sessions[m] = append(r.sessions[m], m.session(fmt.Sprint(m.name, len(r.sessions[m]))))
	}
	tr := r.sessions[m][r.IntN(len(r.sessions[m]))]
	must(r.t, tr.Append(tr.Prompt("Look at "+r.word()+" now"), tr.Command("make check", "ok "+r.word()+" done"), tr.Reply("Fine, "+r.word()+" works")))
	call(m, rpc.IngestSync, rpc.Empty{})
}

func (r *trial) editNote(m *machine) {
	note, found := r.pick(m, "note")
	if !found {
		return
	}
	if r.IntN(2) == 0 {
		call(m, rpc.MemoryRemember, rpc.RememberParams{Text: "Revised to " + r.word(), Supersedes: note.ID})
		return
	}
	old := wordsIn(note.Text)[0]
	delete(r.kept, old)
	m.edit(note.ID, old, r.word())
}

func (r *trial) forget(m *machine) {
	memory, found := r.pick(m, "exchange")
	if !found {
		return
	}
	call(m, rpc.MemoryForget, rpc.ForgetParams{IDs: []string{memory.ID}, Confirm: true})
	for _, word := range wordsIn(memory.Text) {
		delete(r.kept, word)
		r.forgotten[word] = true
	}
}

// killSyncing kills the daemon at some moment of a sync.
func (r *trial) killSyncing(m *machine) {
	syncing := make(chan struct{})
	go func() {
		defer close(syncing)
		_, _ = world.Call(m.World, rpc.RemoteSync, rpc.RemoteSyncParams{Environment: r.variables}) // it may be cut off
	}()
	time.Sleep(time.Duration(r.IntN(60)) * time.Millisecond)
	must(r.t, m.Kill())
	<-syncing
	must(r.t, m.Start())
	// A start begins a sync, which must not rewrite a note while the next step edits it.
	call(m, rpc.RemoteSync, rpc.RemoteSyncParams{Environment: r.variables})
}

func (r *trial) step() {
	m := r.machines[r.IntN(len(r.machines))]
	switch chance := r.IntN(100); {
	case chance < 25:
		r.appendTo(m)
	case chance < 30:
		m.note("Remember " + r.word())
	case chance < 45:
		r.editNote(m)
	case chance < 53:
		r.forget(m)
	case chance < 58:
		if memory, found := r.pick(m, "exchange"); found {
			_, _ = world.Call(m.World, rpc.MemoryMute, rpc.MuteParams{ID: memory.ID, Muted: new(!memory.Muted)}) // it may be gone
		}
	case chance < 68:
		r.killSyncing(m)
	case chance < 71, r.isDown && chance < 80:
		r.isDown = !r.isDown
		r.setDown(r.isDown)
	default:
		call(m, rpc.RemoteSync, rpc.RemoteSyncParams{Environment: r.variables})
	}
}

func TestRandomWorkEndsTheSameOnThreeMachines(t *testing.T) {
	onEachStorage(t, func(t *testing.T, p *place) {
		seed, _ := strconv.ParseUint(os.Getenv("AFORESAID_TEST_SEED"), 10, 64) // zero by default
		r := &trial{
			Rand: rand.New(rand.NewPCG(seed, 20)), place: p, machines: p.fleet("laptop", "desktop", "container"),
			sessions: map[*machine][]*world.Transcript{}, kept: map[string]bool{}, forgotten: map[string]bool{},
		}
		for range 200 {
			r.step()
		}
		if r.isDown {
			p.setDown(false)
		}
		for range 3 {
			sync(r.machines...)
		}
		all := append(r.machines, p.fleet("newcomer")...)
		wantEqual(all...)
		stored := strings.Join(all[0].memories(), "\n")
		for word := range r.kept {
			if !strings.Contains(stored, word) {
				t.Errorf("%s was lost", word)
			}
		}
		if len(r.forgotten) == 0 {
			t.Error("nothing was forgotten")
		}
		for word := range r.forgotten {
			p.wantNowhere(word, all...)
		}
	})
}

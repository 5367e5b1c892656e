package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"aforesaid/bench/speed/history"
	"aforesaid/internal/testenv/world"
	"aforesaid/rpc"
)

const promptWords, pasteWords = 30, 300

// sampled strides through the sample, so that any number of calls covers the whole history.
func (b *bench) sampled(i int) history.Exchange {
	return b.history.Sample[i*7919%len(b.history.Sample)]
}

// series is one kind of prompt, timed turn about with a program that does nothing.
type series struct {
	hook, baseline timings
	// recalled counts the prompts that were given the exchange which they restate.
	recalled, answered int
}

func (b *bench) ask(s *series, about history.Exchange, prompt string) error {
	payload, err := json.Marshal(world.Object{
		"hook_event_name": "UserPromptSubmit", "session_id": fmt.Sprint("asker-", time.Now().UnixNano()),
		"cwd": history.Dir(b.World, about.Project), "prompt": prompt,
	})
	if err != nil {
		return err
	}
	_, err = b.timed(&s.baseline, payload, "/bin/true")
	out, failure := b.timed(&s.hook, payload, b.Hook)
	if len(out) > 0 {
		s.answered++
	}
	// The quotation may be an excerpt, so any five words of it will do.
	words := strings.Fields(about.Prompt)
	for i := 0; i+5 <= len(words); i++ {
		if strings.Contains(string(out), strings.Join(words[i:i+5], " ")) {
			s.recalled++
			break
		}
	}
	return errors.Join(err, failure)
}

func (s *series) report(what string) {
	base := s.baseline.percentile(50)
	report(what, "%v; /bin/true %.2f ms; %.1f and %.1f times that", s.hook, base, s.hook.percentile(50)/base, s.hook.percentile(99)/base)
}

func (s *series) reportRecall() {
	report("", "%d of %d got their memory, and %d got any", s.recalled, len(s.hook), s.answered)
}

func (b *bench) prompts() error {
	if _, err := b.ready(); err != nil {
		return err
	}
	voice := history.NewVoice(b.history.Seed + 1)
	var short, pasted, unrelated series
	for i := range b.runs {
		about := b.sampled(i)
		if err := b.ask(&short, about, voice.Restate(about.Prompt, promptWords)); err != nil {
			return err
		}
	}
	for i := range b.runs {
		about := b.sampled(i)
		if err := b.ask(&pasted, about, voice.Restate(about.Prompt, promptWords)+"\n\n"+voice.Log(pasteWords)); err != nil {
			return err
		}
	}
	for i := range b.runs {
		if err := b.ask(&unrelated, history.Exchange{Project: b.sampled(i).Project}, voice.Prose(promptWords)); err != nil {
			return err
		}
	}
	short.report("prompt hook, 30 words")
	short.reportRecall()
	pasted.report("prompt hook, 300-word paste")
	pasted.reportRecall()
	report("30 words that restate nothing", "%d of %d got any", unrelated.answered, len(unrelated.hook))
	return nil
}

// promptsDuringImport has an import of its own, which the prompts slow down.
func (b *bench) promptsDuringImport() error {
	voice := history.NewVoice(b.history.Seed + 1)
	var quiet timings
	for range 200 { // under load the baseline would flatter us
		if _, err := b.timed(&quiet, nil, "/bin/true"); err != nil {
			return err
		}
	}
	if _, err := b.start(true); err != nil {
		return err
	}
	var busy series
	for i := 0; ; i++ {
		about := b.sampled(i)
		if err := b.ask(&busy, about, voice.Restate(about.Prompt, promptWords)); err != nil {
			return err
		}
		if time.Sleep(50 * time.Millisecond); i%20 > 0 {
			continue
		}
		if status, err := world.Call(b.World, rpc.Status, rpc.Empty{}); err != nil {
			return err
		} else if !status.Import.Active {
			break
		}
	}
	busy.baseline = quiet
	busy.report(fmt.Sprintf("prompt hook, importing (%d calls)", len(busy.hook)))
	return nil
}

// stub times a hook that has nothing to send, and a routine prompt, beside a Go program that does nothing.
func (b *bench) stub() error {
	source, empty := filepath.Join(b.dir, "empty.go"), filepath.Join(b.dir, "bin", "empty")
	if err := world.WriteFile(source, []byte("package main\n\nfunc main() {}\n")); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", empty, source).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	_, err := b.ready()
	var nothing, ignored timings
	var routine series
	for i := 0; i < b.runs && err == nil; i++ {
		_, emptyErr := b.timed(&nothing, nil, empty)
		_, hookErr := b.timed(&ignored, []byte(`{"hook_event_name":"Notification"}`), b.Hook)
		err = errors.Join(emptyErr, hookErr, b.ask(&routine, b.sampled(i), "run the tests"))
	}
	if err != nil {
		return err
	}
	base := nothing.percentile(50)
	report("stub with nothing to send", "%v; an empty Go program %.2f ms; %.1f times that", ignored, base, ignored.percentile(50)/base)
	report("routine prompt", "%v; %.1f times that", routine.hook, routine.hook.percentile(50)/base)
	return nil
}

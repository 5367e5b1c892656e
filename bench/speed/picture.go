package main

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
)

// picture compares a prompt that holds a data URL of 5.6 MB with one that holds none.
func (b *bench) picture() error {
	noise := make([]byte, 4_200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	voice := b.voiceWithSubject(6)
	prompt := voice.Prose(promptWords)
	var stores, searches []cost
	for _, pasted := range []string{"", " data:image/png;base64," + base64.StdEncoding.EncodeToString(noise)} {
		t := b.newSession()
		store, storeErr := b.spent(1, func() error {
			err := t.Append(t.Exchange(prompt+pasted, voice.Prose(100)))
			_, syncErr := b.sync()
			return errors.Join(err, syncErr)
		})
		search, err := b.spent(min(b.runs, 100), func() error { return b.awaitHit(prompt, t.ID, 0) })
		if err := errors.Join(storeErr, err); err != nil {
			return err
		}
		stores, searches = append(stores, store), append(searches, search)
	}
	report("storing a 5.6 MB data URL", "%v", stores[1])
	reportGrowth("search, with it against without", searches[0], searches[1])
	return nil
}

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/blugelabs/bluge"

	"aforesaid/bench/speed/history"
	"aforesaid/index"
)

// blugeAlone indexes the history's text with Bluge's defaults. It reads no
// transcript and stores no text, and the time to load its input is left out.
func (b *bench) blugeAlone() error {
	const batchSize = 1000
	dir := filepath.Join(b.dir, "bluge")
	defer os.RemoveAll(dir)
	file, err := os.Open(filepath.Join(b.dir, textFile))
	if err != nil {
		return err
	}
	defer file.Close()
	writer, err := bluge.OpenWriter(bluge.DefaultConfig(dir))
	if err != nil {
		return err
	}
	var spent time.Duration
	for input, id := json.NewDecoder(file), 0; err == nil && input.More(); {
		batch := bluge.NewBatch()
		for n := 0; err == nil && n < batchSize && input.More(); n, id = n+1, id+1 {
			var e history.Exchange
			err = input.Decode(&e)
			doc := bluge.NewDocument(strconv.Itoa(id)).AddField(bluge.NewTextField("text", e.Prompt+"\n"+e.Reply+"\n"+e.Tools))
			batch.Update(doc.ID(), doc)
		}
		start := time.Now()
		err = errors.Join(err, writer.Batch(batch))
		spent += time.Since(start)
	}
	b.blugeSeconds = spent.Seconds()
	report("Bluge alone", "%.1f s", b.blugeSeconds)
	return errors.Join(err, writer.Close())
}

// searchInProcess gives the same terms to our scorer and to Bluge's, on the daemon's index.
func (b *bench) searchInProcess() error {
	const queries, top = 200, 10
	if _, err := b.ready(); err != nil {
		return err
	}
	if err := b.Stop(); err != nil {
		return err
	}
	dir := filepath.Join(b.Home, "index")
	ours, err := index.Open(dir)
	if err != nil {
		return err
	}
	defer ours.Close()
	generation, err := os.ReadFile(filepath.Join(dir, "current"))
	if err != nil {
		return err
	}
	stock, err := bluge.OpenReader(bluge.DefaultConfig(filepath.Join(dir, string(generation))))
	if err != nil {
		return err
	}
	defer stock.Close()

	var fast, slow timings
	voice := history.NewVoice(b.history.Seed + 1)
	for i := range queries {
		terms := index.Terms(voice.Restate(b.sampled(i).Prompt, promptWords))
		start := time.Now()
		found, err := ours.Search(index.Query{Terms: terms, Limit: top})
		fast.add(time.Since(start))

		anyOf := bluge.NewBooleanQuery()
		for _, term := range terms {
			anyOf.AddShould(bluge.NewTermQuery(term.Text).SetField("text"))
		}
		start = time.Now()
		matches, failure := stock.Search(context.Background(), bluge.NewTopNSearch(top, anyOf))
		slow.add(time.Since(start))
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		if first, _ := matches.Next(); first == nil || len(found.Hits) == 0 {
			return fmt.Errorf("nothing was found for %v", terms)
		}
	}
	report("search in process", "%v; stock Bluge %v; %.1f times as fast at p50", fast, slow, slow.percentile(50)/fast.percentile(50))
	return nil
}

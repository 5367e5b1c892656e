package e2e

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"aforesaid/rpc"
)

func TestPicturesAreKeptButAreNotWords(t *testing.T) {
	t.Parallel()
	u := withDaemon(t)
	noise := make([]byte, 150_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	picture := base64.StdEncoding.EncodeToString(noise) + "/db/AAAA"
	u.run(0, "ingest", u.write("docs/plan.md", "The walrus plan.\n\n![chart](data:image/png;base64,"+picture+")\n\nThe quokka follows."))
	tr := u.claude("s")
	u.must(tr.Append(tr.Exchange("Why is data:image/png;base64,"+picture+" so blurry?", "It was scaled up.")))
	u.sync()

	if hits := u.search("db"); len(hits) > 0 {
		t.Errorf("a picture is found by a word: %+v", hits)
	}
	if sections := call(u, rpc.MemorySearch, rpc.SearchParams{Kind: "document", K: 100}).Hits; len(sections) != 3 {
		t.Errorf("a picture with text before and after it is %d sections", len(sections))
	}
	u.only("walrus")
	u.only("quokka")
	u.wantIn(u.search("blurry")[0].Snippet, "base64,… so blurry?")
	if !strings.Contains(u.only("blurry").Text, picture) {
		t.Error("the prompt has lost its picture")
	}
	u.run(0, "forget", "--yes", "--query", picture[1000:1030])
	if files, err := u.FilesContaining(picture[1000:1030]); len(files) > 0 || err != nil {
		t.Errorf("a part of the picture was forgotten, and is in %v, %v", files, err)
	}
}

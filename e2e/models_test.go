package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/embedder"
	"aforesaid/rpc"
)

func (u *user) wantMeaningUnderstood() {
	u.t.Helper()
	for query, answer := range map[string]string{"Users can't log in": "zqtoken", "pennies vanish from the bill": "rounding"} {
		u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: query}), answer)
	}
	u.wantIn(u.hybridPrompt("Users can't log in"), "zqtoken")
	if got := u.hybridPrompt("Draw volcanic basalt columns in the terrain editor"); got != "" {
		u.t.Errorf("an unrelated prompt was given %s", got)
	}
}

func TestRealModelsFromDownloadToPurge(t *testing.T) {
	models := os.Getenv("AFORESAID_TEST_MODELS")
	if models == "" {
		t.Skip("AFORESAID_TEST_MODELS names no folder of models; .ci/models downloads them")
	}
	// The daemon downloads for itself, from a mirror of what has been fetched already.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.Split(r.URL.Path, "/") // /OWNER/MODEL/resolve/COMMIT/FILE
		http.ServeFile(w, r, filepath.Join(models, path[2], path[5]))
	}))
	defer mirror.Close()
	u := newUser(t)
	u.Env = append(u.Env, "HF_ENDPOINT="+mirror.URL)
	u.withLoginHistory()
	u.wantIn(u.run(0, "hybrid", "on"), embedder.MiniLM, "7 of 7 memories embedded")
	u.wantMeaningUnderstood()

	tr := u.claude("ports")
	u.must(tr.Append(tr.Exchange("Which port should the exporter listen on? Is the exporter port open?", "I have not looked at the exporter or its port."),
		exchanges(tr, 6, 9), tr.Exchange("Set up monitoring.", "The metrics exporter listens on port 9417.")))
	u.embedded()
	const question = "What number is the port of the exporter?"
	u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: question}), "not looked")
	u.wantIn(u.run(0, "search", "--rerank", "-k", "1", question), "9417")

	u.run(0, "uninstall", "--purge", "--yes")
	if _, err := os.Stat(u.Home); err == nil {
		t.Error("a purge left the home")
	}
}

func TestRealServerGivesHybridRecall(t *testing.T) {
	address := os.Getenv("AFORESAID_TEST_EMBEDDINGS_URL")
	if address == "" {
		t.Skip("AFORESAID_TEST_EMBEDDINGS_URL names no server; .ci/models starts llama.cpp")
	}
	u := newUser(t)
	u.withLoginHistory()
	u.must(u.Configure(fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = %q\n", address, embedder.MiniLM)))
	u.must(u.Start())
	if s := u.awaitSemantic("it is refused", func(s rpc.Semantic) bool { return s.State == rpc.ModelFailing }); !strings.Contains(s.Error, "API key") {
		t.Errorf("with no key: %+v", s)
	}
	u.Env = append(u.Env, "AFORESAID_EMBEDDER_KEY=not-a-real-key")
	u.restart()
	u.embedded()
	u.wantMeaningUnderstood()
}

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aforesaid/internal/models"
	"aforesaid/rpc"
)

func (u *user) withPlainHistory() {
	tr := u.claude("history")
	u.must(tr.Append(tr.Exchange("Authentication fails after reset.", "The old password hash was still cached, so a reset now clears it."),
		tr.Exchange("Invoice totals are wrong.", "Cents were lost in rounding."), exchanges(tr, 1, 5)))
}

func (u *user) wantMeaningUnderstood() {
	u.t.Helper()
	for query, answer := range map[string]string{"Users can't log in": "password hash", "pennies vanish from the bill": "rounding"} {
		u.wantFirst(u.hybridSearch(rpc.SearchParams{Query: query}), answer)
	}
	u.wantIn(u.hybridPrompt("Users can't log in"), "password hash")
	if got := u.hybridPrompt("Draw volcanic basalt columns in the terrain editor"); got != "" {
		u.t.Errorf("an unrelated prompt was given %s", got)
	}
}

func TestRealModelsFromDownloadToPurge(t *testing.T) {
	modelsDir := os.Getenv("AFORESAID_TEST_MODELS")
	if modelsDir == "" {
		t.Skip("AFORESAID_TEST_MODELS names no folder of models; .ci/models downloads them")
	}
	// The daemon downloads for itself, from a mirror of what has been fetched already.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.Split(r.URL.Path, "/") // /OWNER/MODEL/resolve/COMMIT/FILE
		http.ServeFile(w, r, filepath.Join(modelsDir, path[2], path[5]))
	}))
	defer mirror.Close()
	u := newUser(t)
	u.Env = append(u.Env, "HF_ENDPOINT="+mirror.URL)
	u.withPlainHistory()
	u.wantIn(u.run(0, "hybrid", "on"), models.MiniLM, "7 of 7 memories embedded")
	u.wantMeaningUnderstood()

	u.wantIn(u.run(0, "search", "--rerank", "--json", "-k", "1", "why were the totals wrong"), "rounding", `"reranked": true`)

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
	u.withPlainHistory()
	u.must(u.Configure(fmt.Sprintf("embedder = 'openai'\nembedder_url = %q\nembedder_model = %q\n", address, models.MiniLM)))
	u.must(u.Start())
	if s := u.awaitSemantic("it is refused", func(s rpc.Semantic) bool { return s.State == rpc.ModelFailing }); !strings.Contains(s.Error, "API key") {
		t.Errorf("with no key: %+v", s)
	}
	u.Env = append(u.Env, "AFORESAID_EMBEDDER_KEY=not-a-real-key")
	u.restart()
	u.embedded()
	u.wantMeaningUnderstood()
}

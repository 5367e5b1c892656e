package remotes

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"aforesaid/internal/memory/archive"
	"aforesaid/internal/remotes/storage"
	"aforesaid/rpc"
)

// bucketVariables have the credentials that .ci/remotes gives its server.
func bucketVariables(endpoint string) map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-secret",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	}
}

// newBucket returns a prefix on the S3 server. Machines reach it through a proxy, which can fail.
func newBucket(t *testing.T) *place {
	t.Helper()
	endpoint := os.Getenv("AFORESAID_TEST_S3")
	if endpoint == "" {
		t.Skip("it needs an S3 server; .ci/remotes starts one")
	}
	server, err := url.Parse(endpoint)
	must(t, err)
	var down atomic.Bool
	relay := httputil.NewSingleHostReverseProxy(server)
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	p := &place{
		t: t, url: "s3://memory/" + strings.ToLower(rand.Text()), key: filepath.Join(t.TempDir(), "remote.key"),
		variables: bucketVariables(proxy.URL), setDown: down.Store,
	}
	p.Storage, err = storage.Open(t.Context(), p.url, bucketVariables(endpoint))
	must(t, err)
	return p
}

func TestMoreSegmentsThanOneListingHas(t *testing.T) {
	onEachStorage(t, func(t *testing.T, p *place) {
		const pageOfListing = 1000
		laptop := p.fleet("laptop")[0]
		laptop.say("Why does the quince job stall?", "It waits for a lock.")
		sync(laptop)
		// Their names come before any other.
		for i := range pageOfListing + 50 {
			name := fmt.Sprintf("%016x/%016[1]x-0000000001-0000000001-00000000.age", i)
			var text strings.Builder
			must(t, (&archive.Batch{Sender: archive.Sender{Segment: name}}).Write(&text))
			p.encrypt(name, []byte(text.String()))
		}
		others := p.fleet("desktop", "container")
		others[0].say("Why does the medlar job stall?", "It waits for the disk.")
		sync(others[0], others[1], laptop)
		others[1].only("quince")
		wantEqual(laptop, others[0], others[1])
	})
}

func TestCredentialsThatAreRefusedOrMissing(t *testing.T) {
	t.Parallel()
	p := newBucket(t)
	m := p.fleet("laptop")[0]
	good := m.Env
	m.say("Why does the quince job stall?", "It waits for a lock.")
	m.Env = append(good[:len(good):len(good)], "AWS_SECRET_ACCESS_KEY=mistyped")
	m.want(m.Run("remote", "sync"), 1, "refuses the AWS credentials")
	m.Env = good
	sync(m)
	if paths, err := m.FilesContaining("test-secret"); len(paths) > 0 || err != nil || len(p.holding("quince")) != 1 {
		t.Errorf("the secret is in %v, or the exchange was not sent: %v", paths, err)
	}
	other := newMachine(t, "desktop")
	other.use(p)
	other.want(other.Run("remote", "add", "home", "s3://absent/x", "--yes"), 1, `there is no bucket "absent"`)
}

// The server is a stand-in, since the real one has no credentials that expire.
func TestAServiceReadsRenewedCredentialsFromTheUsualFile(t *testing.T) {
	t.Parallel()
	var accepted atomic.Value
	accepted.Store("first")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), "Credential="+accepted.Load().(string)+"/"):
			http.Error(w, "<Error><Code>ExpiredToken</Code></Error>", http.StatusBadRequest)
		case r.Method == http.MethodGet:
			fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
		}
	}))
	defer server.Close()
	m := newMachine(t, "laptop")
	m.Env = append(m.Env, "AWS_ENDPOINT_URL="+server.URL)
	m.want(m.Run("remote", "add", "home", "s3://memory", "--yes"), 1, "no usable AWS credentials")
	renew := func(id string) {
		must(t, os.MkdirAll(filepath.Join(m.UserHome, ".aws"), 0o700))
		must(t, os.WriteFile(filepath.Join(m.UserHome, ".aws", "credentials"), []byte("[default]\naws_access_key_id="+id+"\naws_secret_access_key=s\n"), 0o600))
	}
	renew("first")
	m.run("remote", "add", "home", "s3://memory", "--yes")

	accepted.Store("second")
	m.want(m.Run("remote", "sync"), 1, "credentials have expired")
	m.want(m.Run("status"), 0, "credentials have expired", "synced just now")
	m.want(m.Run("doctor"), 1, "credentials have expired", "last in sync just now")
	renew("second")
	if remote := call(m, rpc.RemoteSync, rpc.RemoteSyncParams{}).Remotes[0]; remote.Trouble != "" {
		t.Error(remote.Trouble)
	}
}

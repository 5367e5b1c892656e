package download

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// A Route is how the models are reached. What is empty is taken from the environment.
type Route struct{ Mirror, Proxy string }

func (r Route) endpoint() string {
	return strings.TrimRight(cmp.Or(r.Mirror, strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"), "/")
}

// Transport sends requests through the proxy, if there is one.
func (r Route) Transport() http.RoundTripper {
	if r.Proxy == "" {
		return http.DefaultTransport
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(*http.Request) (*url.URL, error) {
		proxy, err := url.Parse(r.Proxy)
		return proxy, Cause(err)
	}
	return transport
}

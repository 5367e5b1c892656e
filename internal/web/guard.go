package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"aforesaid/rpc"
)

// securityHeaders go on every response. With Trusted Types required and no
// policy allowed, the page cannot parse a string as HTML even by mistake.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
}

// guard refuses a name that some other site has pointed at this machine, and
// any request that another site's page makes.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		// Any port will do, so that the page works through `ssh -L`.
		name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
		switch origin := r.Header.Get("Origin"); {
		case name != "127.0.0.1" && name != "localhost" && name != "::1":
			refuse(w, http.StatusForbidden, rpc.CodeInvalidRequest, "this page answers only at 127.0.0.1 or localhost; open the link that aforesaid printed")
		case origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, rpc.CodeInvalidRequest, "another site may not call this page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// needToken reads a header, because a cookie would go to every port of this host.
func (s *Server) needToken(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hasBearer(r, s.token) {
			refuseUnauthorized(w)
			return
		}
		next(w, r)
	})
}

// redeem gives the token to the first request that has the ticket.
func (s *Server) redeem(w http.ResponseWriter, r *http.Request) {
	if !hasBearer(r, s.ticket) || s.redeemed.Swap(true) {
		refuseUnauthorized(w)
		return
	}
	respond(w, http.StatusOK, s.token)
}

func hasBearer(r *http.Request, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+secret)) == 1
}

func refuseUnauthorized(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	refuse(w, http.StatusUnauthorized, rpc.CodeInvalidRequest, "the token is missing or out of date; open the link that aforesaid printed")
}

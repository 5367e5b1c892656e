package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// playback is a connection that only has something to read.
type playback struct {
	net.Conn
	from io.Reader
}

func (p playback) Read(into []byte) (int, error) { return p.from.Read(into) }
func (playback) SetReadDeadline(time.Time) error { return nil }

const fuzzedBodyBytes = 1000

// framesOf lists the bodies in a stream, with nil for one that is too large.
func framesOf(stream io.Reader) (bodies [][]byte) {
	for frames := newFramer(playback{from: stream}, fuzzedBodyBytes, time.Second); ; {
		body, err := frames.read()
		if err != nil && !errors.Is(err, errTooLarge) {
			return bodies
		}
		bodies = append(bodies, body)
	}
}

func FuzzFramesAndMessages(f *testing.F) {
	for _, body := range []string{
		`{"jsonrpc":"2.0","id":-1.5e3,"method":"status","params":{"a":[[]]}}`, `{"id":"\ud800","method":"a","params":null}`,
		`{"id":null,"method":"$/cancelRequest","params":{"id":[1]}}`, `[{"method":"a"}]`, `{"method":"a","params":"x"}`, `null`,
	} {
		f.Add([]byte(body))
		f.Add(fmt.Appendf(nil, "content-length: %d\nA: b\n\n%s\r\nContent-Length: 2\r\n\r\n{}", len(body), body))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bodies := framesOf(bytes.NewReader(data))
		if slow := framesOf(iotest.OneByteReader(bytes.NewReader(data))); fmt.Sprint(slow) != fmt.Sprint(bodies) {
			t.Errorf("read whole: %q; a byte at a time: %q", bodies, slow)
		}
		framed := framesOf(bytes.NewReader(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%sContent-Length: 1\r\n\r\n!", len(data), data)))
		if len(framed) != 2 || string(framed[1]) != "!" || len(data) <= fuzzedBodyBytes && !bytes.Equal(framed[0], data) {
			t.Errorf("framed, it reads as %q", framed)
		}
		for _, body := range append(bodies, data) {
			checkMessage(t, body)
		}
	})
}

// checkMessage follows a request to its reply, which must carry the same id.
func checkMessage(t *testing.T, body []byte) {
	req, failure := parseRequest(body)
	if req.id != nil && !json.Valid(req.id) {
		t.Fatalf("the id is %q", req.id)
	}
	if failure != nil {
		return
	}
	var passed jsonrpc2.Request
	if err := json.Unmarshal(req.forLibrary(), &passed); err != nil || passed.Method != req.method || passed.Params == nil || passed.Notif != (req.id == nil) {
		t.Fatalf("%q became %+v: %v", body, passed, err)
	}
	_ = decodeParams(*passed.Params, new(SearchParams))
	_ = refuseUnknown[ForgetParams](*passed.Params)
	(&connection{running: map[*running]struct{}{{id: string(req.id), cancel: func() {}}: {}}}).cancelRequest(*passed.Params)
	if passed.Notif {
		return
	}
	reply, err := json.Marshal(&jsonrpc2.Response{ID: passed.ID, Result: new(json.RawMessage("1"))})
	if err == nil {
		reply, err = restoreID(reply)
	}
	var got struct{ ID json.RawMessage }
	if err = errors.Join(err, json.Unmarshal(reply, &got)); err != nil || !bytes.Equal(got.ID, req.id) {
		t.Errorf("%q is answered by %q: %v", body, reply, err)
	}
}

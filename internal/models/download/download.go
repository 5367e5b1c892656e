package download

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"aforesaid/internal/base/version"
	"aforesaid/internal/base/worker"
)

// attempts is how many tries in a row may get no further.
const attempts = 4

// A server is where the files come from, and how long to wait for it.
type server struct {
	endpoint string
	// backoff is the wait after a number of tries in a row that got no further.
	backoff        func(failures int) time.Duration
	silenceTimeout time.Duration
	transport      http.RoundTripper
}

// permanentError is an error that another try would repeat.
type permanentError struct{ error }

func (s server) download(ctx context.Context, address, path string, file File, progress func(int64)) error {
	partial := path + ".partial"
	var furthest int64
	restarted := false
	failures := 0
	for {
		if err := s.awaitLeave(ctx); err != nil {
			return err
		}
		size, err := s.extend(ctx, address, partial, file.Size, progress)
		if err == nil {
			if err = file.verify(partial); err == nil {
				return os.Rename(partial, path)
			}
			if err := os.Remove(partial); err != nil {
				return err
			}
			if restarted {
				return fmt.Errorf("what the server sends is not the model: %w; check model_mirror and any proxy", ErrDamaged)
			}
			restarted = true
			furthest = 0
			continue
		}
		failures++
		if size > furthest {
			furthest = size
			failures = 0
		}
		if _, isLocal := errors.AsType[*fs.PathError](err); isLocal {
			return err
		}
		if failures == attempts || errors.As(err, &permanentError{}) {
			return fmt.Errorf("%w; check the connection, or set model_mirror or model_proxy in config.toml", err)
		}
		if err := worker.Sleep(ctx, s.backoff(failures)); err != nil {
			return err
		}
	}
}

// extend makes one request for what the partial file lacks, and returns its new size.
func (s server) extend(ctx context.Context, address, partial string, size int64, progress func(int64)) (have int64, err error) {
	out, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	if have, err = out.Seek(0, io.SeekEnd); err != nil || have >= size {
		return have, errors.Join(err, out.Sync())
	}
	progress(have)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(s.silenceTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %v", s.silenceTimeout)) })
	defer silence.Stop()
	response, err := s.get(ctx, address, have)
	if err != nil {
		return have, err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", have)):
	case status == http.StatusOK, status == http.StatusPartialContent, status == http.StatusRequestedRangeNotSatisfiable:
		// The server does not resume.
		if err := out.Truncate(0); err != nil {
			return have, err
		}
		have = 0
		if status != http.StatusOK {
			return 0, errors.New("the server sent the wrong part of the file")
		}
	default:
		err := fmt.Errorf("%s answered %d %s", response.Request.URL.Host, status, http.StatusText(status))
		if !Transient(status) {
			return have, permanentError{err}
		}
		s.noteRefusal(response.Header)
		return have, err
	}
	buffer := make([]byte, 256<<10)
	for have < size {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), size-have)])
		silence.Reset(s.silenceTimeout)
		if _, err := out.WriteAt(buffer[:n], have); err != nil {
			return have, err
		}
		have += int64(n)
		progress(have)
		if errors.Is(readErr, io.EOF) && response.ContentLength >= 0 {
			break // a whole answer of the wrong length fails the checksum
		}
		if readErr != nil && have < size {
			return have, fmt.Errorf("the transfer stopped at byte %d of %d: %w", have, size, readErr)
		}
	}
	return have, out.Sync()
}

func (s server) get(ctx context.Context, address string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint+address, nil)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, permanentError{errors.New("HF_ENDPOINT is not an http or https address")}
	}
	request.Header.Set("User-Agent", UserAgent())
	request.Header.Set("Accept-Encoding", "identity")
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	// Downloads are rare, and an open connection would wake an idle daemon.
	request.Close = true
	response, err := (&http.Client{Transport: s.transport}).Do(request)
	if err == nil {
		return response, nil
	}
	err = fmt.Errorf("cannot reach %s: %w", request.URL.Host, Cause(err))
	if Permanent(err) {
		err = permanentError{err}
	}
	return nil, err
}

// Backoff is the wait before a request is sent again: half a second, doubled for each earlier failure.
func Backoff(earlierFailures int) time.Duration {
	return worker.Backoff(earlierFailures+1, time.Minute) / 2
}

// UserAgent names this program to servers.
func UserAgent() string { return "aforesaid/" + version.String() }

// Transient reports whether a request that got this status may succeed later.
func Transient(status int) bool {
	return status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests
}

// Cause strips the address, which may hold a secret, from a failed request's error.
func Cause(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// Permanent reports whether a request failed in a way that another try would repeat.
func Permanent(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}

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
)

// attempts is how many tries in a row may get no further.
const attempts = 4

type source struct {
	endpoint string
	// pause is the first wait between tries; patience is how long silence may last.
	pause, patience time.Duration
}

// refusal is an error that another try would repeat.
type refusal struct{ error }

func (s source) download(ctx context.Context, address, path string, file File, progress func(int64)) error {
	partial := path + ".partial"
	var furthest int64
	restarted := false
	for failures := 0; ; {
		size, err := s.extend(ctx, address, partial, file.Size, progress)
		if err == nil {
			if err = file.verify(partial); err == nil {
				return os.Rename(partial, path)
			}
			if err := os.Remove(partial); err != nil {
				return err
			}
			if restarted {
				return fmt.Errorf("what the server sends is not the model: %w; check HF_ENDPOINT and any proxy", ErrDamaged)
			}
			restarted, furthest = true, 0
			continue
		}
		if failures++; size > furthest {
			furthest, failures = size, 0
		}
		var local *fs.PathError
		if errors.As(err, &local) {
			return err
		}
		if failures == attempts || errors.As(err, &refusal{}) {
			return fmt.Errorf("%w; check the connection, or set HF_ENDPOINT, HTTPS_PROXY or SSL_CERT_FILE", err)
		}
		if err := Sleep(ctx, s.pause<<failures/2); err != nil {
			return err
		}
	}
}

// extend makes one request for what the partial file lacks, and returns its new size.
func (s source) extend(ctx context.Context, address, partial string, size int64, progress func(int64)) (have int64, err error) {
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
	silence := time.AfterFunc(s.patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", s.patience)) })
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
		if have = 0; status != http.StatusOK {
			return 0, errors.New("the server sent the wrong part of the file")
		}
	default:
		err := fmt.Errorf("%s answered %d %s", response.Request.URL.Host, status, http.StatusText(status))
		if !Transient(status) {
			err = refusal{err}
		}
		return have, err
	}
	buffer := make([]byte, 256<<10)
	for have < size {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), size-have)])
		silence.Reset(s.patience)
		if _, err := out.WriteAt(buffer[:n], have); err != nil {
			return have, err
		}
		have += int64(n)
		progress(have)
		if errors.Is(readErr, io.EOF) && response.ContentLength >= 0 {
			break // the checksum judges a whole answer of the wrong length
		}
		if readErr != nil && have < size {
			return have, fmt.Errorf("the transfer stopped at byte %d of %d: %w", have, size, readErr)
		}
	}
	return have, out.Sync()
}

func (s source) get(ctx context.Context, address string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint+address, nil)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, refusal{errors.New("HF_ENDPOINT is not an http or https address")}
	}
	request.Header.Set("User-Agent", UserAgent())
	request.Header.Set("Accept-Encoding", "identity")
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	// Downloads are rare, and an open connection would wake an idle daemon.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		return response, nil
	}
	if err = fmt.Errorf("cannot reach %s: %w", request.URL.Host, Cause(err)); Hopeless(err) {
		err = refusal{err}
	}
	return nil, err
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

// Hopeless reports whether a request failed in a way that another try would repeat.
func Hopeless(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}

// Package storage keeps a remote's files in a folder or in an S3 bucket. A file
// is written once, and appears whole or not at all.
package storage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// top is the folder that holds each machine's own. Without it, an empty
// remote could not be told from a disk that is not mounted.
const top = "machines"

// MaxFile is the size of the largest file that is read.
const MaxFile = 300 << 20

// ErrTooLarge is matched for a file over that.
var ErrTooLarge = fmt.Errorf("it is over the limit of %d MB", MaxFile>>20)

// ErrGone is matched when a file has been deleted since it was listed.
var ErrGone = errors.New("the file is gone")

// A File has a name of two parts, with a slash between them.
type File struct {
	Name string
	Size int64
}

// Storage is for one goroutine at a time. Its errors say what the user can do.
type Storage interface {
	// Create readies a new remote, and leaves one that exists as it is.
	Create(ctx context.Context) error
	List(ctx context.Context) ([]File, error)
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, content []byte) error
	// Delete does not mind a file that is gone.
	Delete(ctx context.Context, name string) error
}

// Open takes an absolute path or an s3:// address, and the variables of the environment that are to apply to the latter.
func Open(ctx context.Context, url string, variables map[string]string) (Storage, error) {
	if address, ok := strings.CutPrefix(url, "s3://"); ok {
		return openBucket(ctx, address, variables)
	}
	if !filepath.IsAbs(url) {
		return nil, fmt.Errorf("%.200q is neither the absolute path of a folder nor an address such as s3://bucket/prefix", url)
	}
	return folder(filepath.Join(url, top)), nil
}

// Package look makes every look at the user's folders. Any of them can wait without
// end: for a network disk, or on macOS for the answer to a consent dialog. So each has
// a time limit, and none is made while a database connection or a lock is held.
//
// Code that holds one runs under Run, and its looks are only noted. Run makes them
// once that code has let go, and then runs it again with the answers.
package look

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrNotYet is the answer to a look that has only been noted.
var ErrNotYet = errors.New("a folder has yet to be looked at")

// A Set has the looks of one attempt at some work, in one goroutine. The nil Set
// is for code that holds nothing: its looks are made at once.
type Set struct {
	answers *sync.Map // from question to answer
	noted   map[question]func() any

	// timeLimit is set by Hurried.
	timeLimit time.Duration
	gaveUp    bool
}

// Hurried returns a Set for code that holds nothing and has little time. Its looks
// are made at once, and each counts as stalled after limit.
func Hurried(limit time.Duration) *Set { return &Set{timeLimit: limit} }

// GaveUp reports whether one of a hurried Set's looks had no answer.
func (s *Set) GaveUp() bool { return s != nil && s.gaveUp }

type question struct{ folder, about string }

type answer struct {
	value any
	err   error
}

// At returns what see finds in folder. about tells this look from the others at that
// folder. The error is ErrNotYet, a *Stall, or a panic of see.
func At[T any](s *Set, folder, about string, see func() T) (T, error) {
	found := s.ask(question{folder, about}, func() any { return see() })
	value, _ := found.value.(T)
	return value, found.err
}

func (s *Set) ask(q question, see func() any) answer {
	if s == nil {
		return start(q, see).wait(context.Background())
	}
	if s.timeLimit > 0 {
		r := start(q, see)
		r.waitAtMost(context.Background(), s.timeLimit)
		r.giveUp() // which changes nothing once there is an answer
		s.gaveUp = s.gaveUp || r.answer.err != nil
		return r.answer
	}
	if known, ok := s.answers.Load(q); ok {
		return known.(answer)
	}
	if s.noted == nil {
		s.noted = map[question]func() any{}
	}
	s.noted[q] = see
	return answer{err: ErrNotYet}
}

// Err is ErrNotYet if the attempt lacks an answer. It must then leave nothing behind.
func (s *Set) Err() error {
	if s != nil && len(s.noted) > 0 {
		return ErrNotYet
	}
	return nil
}

type (
	setKey     struct{}
	answersKey struct{}
)

// Once lets all the work under the returned context share its answers.
func Once(ctx context.Context) context.Context {
	if ctx.Value(answersKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, answersKey{}, new(sync.Map))
}

// In returns the Set of the attempt that ctx belongs to, or nil.
func In(ctx context.Context) *Set {
	s, _ := ctx.Value(setKey{}).(*Set)
	return s
}

// Run calls work until it has had an answer to each of its looks. Within another Run
// it calls work once, since the outer one may hold a lock.
func Run(ctx context.Context, work func(context.Context) error) error {
	if outer := In(ctx); outer != nil {
		err := work(ctx)
		if outer.Err() != nil {
			return ErrNotYet
		}
		return err
	}
	ctx = Once(ctx)
	for {
		s := &Set{answers: ctx.Value(answersKey{}).(*sync.Map)}
		if err := work(context.WithValue(ctx, setKey{}, s)); s.Err() == nil {
			return err
		}
		if err := s.makeNoted(ctx); err != nil {
			return err
		}
	}
}

// makeNoted makes one look at a time while they are quick, and waits for the slow ones together.
func (s *Set) makeNoted(ctx context.Context) error {
	var all []*running
	for q, see := range s.noted {
		r := start(q, see)
		r.waitAtMost(ctx, quick)
		all = append(all, r)
	}
	for _, r := range all {
		found := r.wait(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.answers.Store(r.question, found)
	}
	return nil
}

package odds

// A Measure is something that is known of a memory and a prompt. Its value is
// the name under which a person sees it.
type Measure string

// Measures of the prompt and its session.
const (
	FirstPrompt   Measure = "first prompt of the session"
	Turns         Measure = "turns so far"
	NamesWork     Measure = "refers to a branch, a review or earlier work"
	NamesTrouble  Measure = "reports trouble"
	Delivers      Measure = "asks to commit, push or merge"
	OnWorkBranch  Measure = "the session has a branch of its own"
	PromptLength  Measure = "length of the prompt"
	SizeOfHistory Measure = "size of the history"
)

// Measures of a memory.
const (
	Age           Measure = "age"
	Edits         Measure = "files that it changed"
	SameBranch    Measure = "on the same branch"
	OtherBranch   Measure = "on the branch of other work"
	BranchWords   Measure = "about what the branch is named for"
	Compacted     Measure = "lost when the session compacted"
	RareWords     Measure = "words that few sessions have"
	InAnswer      Measure = "its answer has the prompt's words"
	WithSession   Measure = "match with the prompt and the last turns"
	BeyondSession Measure = "matches better than the session's own turns"
	ThreadMatch   Measure = "match of its whole session"
	ThreadSubject Measure = "its session had the same subject"
)

// Measures of how a memory matches one part of a prompt.
const (
	// These decide which reasons apply. A part that shares a subject with the memory has one of the first three.
	IsOrdinary Measure = "is any other text"
	IsQuestion Measure = "is a direct question"
	IsError    Measure = "is an error message"
	Embedded   Measure = "has a vector"

	Share        Measure = "share of the prompt matched"
	Matched      Measure = "rare words matched"
	Score        Measure = "ranking score"
	Pairs        Measure = "word pairs matched"
	Specific     Measure = "shares a specific word"
	Familiar     Measure = "names a known subject"
	MemoryLength Measure = "length of the memory"
	OfBest       Measure = "nearness to the best match"
	Lead         Measure = "stands out from other matches"
	Seen         Measure = "the session has these words already"
	Seeks        Measure = "asks, or refers to the past"
	IsTitle      Measure = "heads the prompt"

	Near          Measure = "near in meaning"
	OtherNearer   Measure = "another memory is nearer"
	NearToRoutine Measure = "as near to a routine prompt"
	FewWords      Measure = "few words of substance"
	SmallTalk     Measure = "the memory is routine"
)

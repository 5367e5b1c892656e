package transcript

import "slices"

// A job is a command that went on running after its call had returned.
type job struct {
	// ID is the client's name for it, and Call the id of the call that started it.
	ID, Call string
	// Poll is the id of the latest call that asks after it.
	Poll string `json:",omitzero"`
	// Output has the latest records with parts of what it has printed.
	Output []span `json:",omitempty"`
}

const maxJobs, maxJobParts = 8, 8

// startJob notes that the current record is the first result of a call that goes on.
func (c *conversation) startJob(jobID, callID string) {
	c.endJob(jobID) // ids are used again
	c.Jobs = lastN(append(c.Jobs, job{ID: id(jobID), Call: callID, Output: []span{c.at}}), maxJobs)
}

func (c *conversation) jobWhere(matches func(job) bool) *job {
	if at := slices.IndexFunc(c.Jobs, matches); at >= 0 {
		return &c.Jobs[at]
	}
	return nil
}

// notePoll notes a call that asks after a job, if that is one that is known.
func (c *conversation) notePoll(jobID, callID string) {
	if j := c.jobWhere(func(j job) bool { return j.ID == jobID }); j != nil {
		j.Poll = callID
	}
}

// polledJob returns the job that a call asked after, or nil.
func (c *conversation) polledJob(callID string) *job {
	return c.jobWhere(func(j job) bool { return j.Poll == callID && callID != "" })
}

func (c *conversation) endJob(jobID string) {
	c.Jobs = slices.DeleteFunc(c.Jobs, func(j job) bool { return j.ID == jobID })
}

// statusOf reads an exit code. One that comes of a signal says only that the job was stopped.
func statusOf(code string) status {
	switch code {
	case "0":
		return succeeded
	case "", "-1", "130", "137", "143":
		return unfinished
	}
	return failed
}

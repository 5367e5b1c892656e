package archive

import (
	"errors"

	"aforesaid/internal/vault"
)

// Note is a file of the vault. It comes after its session's memories.
type Note struct {
	ID string `json:"id"`
	// Project is empty for a note that belongs to none.
	Project      string   `json:"project,omitempty"`
	Kind         string   `json:"kind"`
	Time         int64    `json:"time"`
	Dir          string   `json:"dir,omitempty"`
	Agent        string   `json:"agent,omitempty"`
	Session      string   `json:"session,omitempty"`
	Subject      string   `json:"subject,omitempty"`
	Relation     string   `json:"relation,omitempty"`
	Object       string   `json:"object,omitempty"`
	Supersedes   string   `json:"supersedes,omitempty"`
	FirstVersion string   `json:"first_version,omitempty"`
	Labels       []string `json:"labels,omitempty"`
	Teammate     string   `json:"teammate,omitempty"`
	Text         string   `json:"text"`
}

func (n *Note) facts() facts { return facts{"note", n.Project, []*string{&n.Dir}} }

func (n *Note) check() error {
	if !vault.IsID(n.ID) || n.Project != "" && !vault.IsID(n.Project) { // they become a path
		return errors.New("its id or its project is not an id")
	}
	return errors.Join(need("text", n.Text), oneOf("kind", n.Kind, vault.Kinds...))
}

package store

// Fit is recall's threshold for a project, or for project zero all of them,
// and the size of the history that it was measured on.
type Fit struct {
	Project   int64
	Docs      int
	Threshold float64
}

// Fits has an entry for project zero and for every project, measured or not.
func (v View) Fits() ([]Fit, error) {
	return list(v.conn, func(f *Fit) []any { return []any{&f.Project, &f.Docs, &f.Threshold} },
		`SELECT p.num, coalesce(f.docs, 0), coalesce(f.threshold, 0)
		FROM (SELECT 0 AS num UNION ALL SELECT num FROM projects) p LEFT JOIN fits f ON f.project = p.num`)
}

// PutFits records fits.
func (tx *Tx) PutFits(fits []Fit) error {
	for _, f := range fits {
		if err := tx.run("INSERT OR REPLACE INTO fits VALUES (?, ?, ?)", f.Project, f.Docs, f.Threshold); err != nil {
			return err
		}
	}
	return nil
}

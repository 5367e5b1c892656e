package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"
)

// conn is one connection and its prepared statements. Statements take no
// context: each is short, and the driver starts a goroutine for every one
// that can be cancelled.
type conn struct {
	raw      *sql.Conn
	prepared map[string]*sql.Stmt
	// aborted is a failure of the disk in this transaction. SQLite may then have
	// rolled it back, and would commit each further statement by itself.
	aborted error
	// writes counts the statements that may have changed something.
	writes int64
}

func (c *conn) statement(query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := c.raw.PrepareContext(context.Background(), query)
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

// script runs statements that are not worth keeping prepared.
func (c *conn) script(statements string, args ...any) error {
	c.writes++
	_, err := c.raw.ExecContext(context.Background(), statements, args...)
	return err
}

func (c *conn) exec(query string, args ...any) (sql.Result, error) {
	stmt, err := c.statement(query)
	if err := cmp.Or(c.aborted, err); err != nil {
		return nil, err
	}
	c.writes++
	result, err := stmt.Exec(args...)
	if Unwritable(err) {
		c.aborted = err
	}
	return result, err
}

// run is exec for a caller that needs no result.
func (c *conn) run(query string, args ...any) error {
	_, err := c.exec(query, args...)
	return err
}

// change runs a statement and reports whether it affected a row.
func (c *conn) change(query string, args ...any) (bool, error) {
	result, err := c.exec(query, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func (c *conn) insert(query string, args ...any) (int64, error) {
	result, err := c.exec(query, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// each gives visit the rows of a query as they are read. fields says where a row's
// columns go. visit may run other queries, but not this one, and must change nothing.
func each[T any](c *conn, fields func(*T) []any, visit func(T) error, query string, args ...any) error {
	stmt, err := c.statement(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var row T
	into := fields(&row)
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// list returns every row of a query, or none with an error.
func list[T any](c *conn, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	keep := func(row T) error {
		all = append(all, row)
		return nil
	}
	if err := each(c, fields, keep, query, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// first returns a query's first row, or the zero value if it has none.
func first[T any](c *conn, fields func(*T) []any, query string, args ...any) (row T, err error) {
	rows, err := list(c, fields, query, args...)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// column is the fields of a row with one column.
func column[T any](value *T) []any { return []any{value} }

// pair is the fields of a row with two columns of one type.
func pair[T any](row *[2]T) []any { return []any{&row[0], &row[1]} }

// millis scans Unix milliseconds into a time.
type millis struct{ into *time.Time }

func (m millis) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return errors.New("a time is not an integer")
	}
	*m.into = time.UnixMilli(n).UTC()
	return nil
}

func (c *conn) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.raw.Close())
}

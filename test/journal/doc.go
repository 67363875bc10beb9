// Package journal tests sidenote against a real journald. Each test gets its own,
// in namespaces that hide the machine's journal from it.
package journal

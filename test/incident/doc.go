// Package incident runs follow and report beside a stand-in for a node, and checks what an operator is told.
package incident

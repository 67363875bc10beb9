// Package follow tests `sidenote follow` from outside, on real files and against real logrotate.
package follow

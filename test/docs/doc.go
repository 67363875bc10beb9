// Package docs checks the manual: its links, its sample output and its commands.
package docs

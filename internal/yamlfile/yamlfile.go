// Package yamlfile parses YAML that people have typed, and says where and how to mend a mistake.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxExpanded bounds the size of a file with its aliases written out.
const maxExpanded = 32 << 20

// BackslashHint is for a regular expression in double quotes.
const BackslashHint = `a backslash in double quotes starts an escape: use single quotes, as in 'GIFT-\d+'`

// Parse gives the top node of each document. Its errors begin with the file's name and the line.
func Parse(name string, data []byte) ([]*yaml.Node, error) {
	reader := bytes.NewReader(data)
	documents, err := parse(reader)
	if err != nil {
		hint := "indent with spaces, not tabs, and put single quotes around a value that has punctuation"
		if strings.Contains(err.Error(), "escape") || strings.Contains(err.Error(), "hexdecimal") {
			hint = BackslashHint
		}
		return nil, fmt.Errorf("%s:%d: %s\nIn YAML, %s", name, lineOf(err, data[:len(data)-reader.Len()]),
			position.ReplaceAllString(err.Error(), ""), hint)
	}
	room := maxExpanded
	for _, document := range documents {
		if !fits(document, 1, &room) {
			return nil, fmt.Errorf("%s:%d: larger than the limit of %d MiB once its aliases are written out",
				name, document.Line, maxExpanded>>20)
		}
	}
	return documents, nil
}

var position = regexp.MustCompile(`^yaml: (line \d+: )?`)

func parse(r io.Reader) (documents []*yaml.Node, _ error) {
	for stream := yaml.NewDecoder(r); ; {
		var root yaml.Node
		if err := stream.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, root.Content...)
	}
}

// lineOf finds the first line at which the text read has this error. The parser often names an earlier line, or none.
func lineOf(problem error, read []byte) int {
	named, lines := 1, bytes.SplitAfter(read, []byte("\n"))
	_, _ = fmt.Sscanf(problem.Error(), "yaml: line %d:", &named)
	return named + sort.Search(len(lines)-named, func(n int) bool {
		_, err := parse(bytes.NewReader(bytes.Join(lines[:named+n], nil)))
		return err != nil && err.Error() == problem.Error()
	})
}

// fits takes a node's size from room. A node counts for more the deeper it is, which soon ends a cycle of aliases.
func fits(node *yaml.Node, depth int, room *int) bool {
	*room -= 4*depth + len(node.Value)
	return *room >= 0 && (node.Alias == nil || fits(node.Alias, depth+1, room)) &&
		!slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, depth+1, room) })
}

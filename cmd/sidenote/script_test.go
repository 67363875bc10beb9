package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"sidenote/internal/node"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"sidenote": main}) }

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "docs/event.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv(systemConfigVariable, filepath.Join(env.WorkDir, "etc", "config.yaml"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "own-node" {
				return false, fmt.Errorf("unknown condition %s", name)
			}
			_, err := node.Find()
			return err == nil || !strings.HasPrefix(err.Error(), "found no"), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": statusCmd,
			"store":  storeCmd,
			"events": func(ts *testscript.TestScript, _ bool, args []string) { eventsCmd(ts, schema, args) },
		},
	})
}

// status N COMMAND... runs a command that must exit with N.
func statusCmd(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		_, _ = fmt.Sscanf(err.Error(), "exit status %d", &got)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// events FILE FIELD... validates JSON lines against the schema, and prints these fields of each.
func eventsCmd(ts *testscript.TestScript, schema *jsonschema.Schema, args []string) {
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		var event any
		ts.Check(json.Unmarshal([]byte(line), &event))
		ts.Check(schema.Validate(event))
		var values []string
		for _, field := range args[1:] {
			value := event
			for key := range strings.SplitSeq(field, ".") {
				object, _ := value.(map[string]any)
				value = object[key]
			}
			if value == nil {
				value = "-"
			}
			values = append(values, fmt.Sprint(value))
		}
		_, err := fmt.Fprintln(ts.Stdout(), strings.Join(values, " "))
		ts.Check(err)
	}
}

// store FORM FROM TO saves a file in another form.
func storeCmd(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[1])
	var out strings.Builder
	pack := func(w io.WriteCloser) string {
		_, err := io.WriteString(w, text)
		ts.Check(err)
		ts.Check(w.Close())
		return out.String()
	}
	var err error
	switch args[0] {
	case "gzip":
		text = pack(gzip.NewWriter(&out))
	case "zstd":
		w, err := zstd.NewWriter(&out)
		ts.Check(err)
		text = pack(w)
	case "utf16":
		encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		text, err = encoder.String(strings.ReplaceAll(text, "\n", "\r\n"))
	case "windows":
		text = "\ufeff" + strings.TrimSuffix(strings.ReplaceAll(text, "\n", "\r\n"), "\r\n")
	case "cut":
		text = text[:len(text)-4]
	case "unquote":
		text, err = strconv.Unquote(`"` + strings.NewReplacer("\n", `\n`, `"`, `\"`).Replace(text) + `"`)
	default:
		ts.Fatalf("unknown form %s", args[0])
	}
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(text), 0o600))
}

package fleet_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sidenote/test/internal/binary"
)

func TestASecretOfSeveralLinesReachesNoOutput(t *testing.T) {
	t.Parallel()
	const opening, secret = "cannot save Login {\n    name: \"ash\",\n    password: Some(\n", "        \"MADEup)\",\n"
	const closing = "    ),\n}"
	filler := strings.Repeat("    note: \""+strings.Repeat("la ", 300)+"\",\n", 1700) // 1.5 MB
	messages := map[string]string{
		"whole":             opening + secret + closing,
		"never closed":      opening + secret + secret,
		"clipped in it":     opening + strings.Repeat(strings.Repeat(" ", 900)+secret, 3000) + closing,
		"clipped before it": "cannot save All {\n" + filler + filler + opening + secret + closing,
		// The last MiB, which is kept, starts among the secrets.
		"clipped at its name": "cannot save All {\n" + filler + opening + strings.Repeat(secret, 30) + closing +
			filler[:1<<20-400],
	}
	record := func(fields map[string]any) string {
		line, err := json.Marshal(fields)
		check(t, err)
		return string(line) + "\n"
	}
	logs := map[string]func(message string) string{
		"node": func(message string) string { return entry("ERROR", message) },
		"module": func(message string) string {
			return record(map[string]any{"level": "Error", "ts": 1, "message": message})
		},
		"journal": func(message string) string {
			var log strings.Builder
			for line := range strings.Lines(entry("ERROR", message)) {
				log.WriteString(record(map[string]any{
					"__CURSOR": fmt.Sprint("s=", log.Len()), "__REALTIME_TIMESTAMP": "1772359200000000",
					"PRIORITY": "6", "_SYSTEMD_UNIT": "spacetimedb.service", "MESSAGE": strings.TrimSuffix(line, "\n"),
				}))
			}
			return log.String()
		},
	}
	for form, write := range logs {
		for name, message := range messages {
			t.Run(form+"/"+name, func(t *testing.T) {
				for output, text := range outputsOf(t, write(message)) {
					if strings.Contains(text, "MADEup") || !strings.Contains(text, "cannot save") {
						t.Errorf("%s has the secret, or lacks the entry:\n%.2000s", output, text)
					}
				}
			})
		}
	}
}

// outputsOf gives all that sidenote writes and sends about a log.
func outputsOf(t *testing.T, log string) map[string]string {
	dir := t.TempDir()
	path, pagePath := appendTo(t, filepath.Join(dir, "saved.log"), log), filepath.Join(dir, "page.html")
	hook, chat := mock(t, http.StatusOK)
	receiver, otlp := mock(t, http.StatusOK)
	run := func(words ...string) string {
		p := start(t, append([]string{binary.Path()}, words...)...)
		if p.status() != 0 {
			t.Fatal(&p.stderr)
		}
		return p.stdout.String()
	}
	events := run("replay", path, "--emit", "all", "--webhook", hook, "--otlp-endpoint", receiver)
	handover := run("report", path, "--format", "markdown", "--html", pagePath)
	page, err := os.ReadFile(pagePath)
	check(t, err)
	return map[string]string{
		"JSON": events, "OTLP": otlp.String(), "chat": chat.String(), "the page": string(page), "Markdown": handover,
	}
}

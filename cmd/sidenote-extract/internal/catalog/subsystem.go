package catalog

import (
	"regexp"
	"strings"
)

// layout has the parts of SpacetimeDB by source path. The first path that fits decides, and an empty name marks code
// that no user runs.
var layout = []struct {
	subsystem string
	path      *regexp.Regexp
}{
	{"", under(`crates/(bench|bindings-macro|dst|guard|index-scan-gate|smoketests|sqltest|testing)/`,
		`crates/runtime[^/]*/src/sim`, `crates/bindings-csharp/[^/]*Codegen`,
		`crates/bindings-typescript/[^/]*(test|\.config)`, `.*/(Autogen|autogen|templates?)/`,
		`crates/cli/src/subcommands/project/`, `.*/Tests/`)},
	{"sdk", under(`sdks/`, `crates/sdk/`,
		`crates/bindings-typescript/src/(sdk|react|vue|svelte|solid|angular|tanstack)/`)},
	{"module-typescript", under(`crates/bindings-typescript/`)},
	{"module-csharp", under(`crates/bindings-csharp/`)},
	{"module-cpp", under(`crates/bindings-cpp/`)},
	{"module-rust", under(`crates/(bindings|bindings-sys|query-builder)/`, `crates/primitives/src/errno`)},
	{"cli", under(`crates/(cli|update|codegen)/`)},
	{"startup", under(`crates/(standalone|paths|fs-utils)/`, `crates/core/src/(config|startup)`)},
	{"commitlog", under(`crates/(commitlog|durability)/`, `crates/(core/src/db|engine/src)/durability`)},
	{"snapshot", under(`crates/snapshot/`, `crates/(core/src/db|engine/src)/snapshot`)},
	{"migration", under(`crates/schema/src/auto_migrate`, `crates/(core/src/db|engine/src)/update`)},
	{"schema", under(`crates/schema/`)},
	{"sql", under(`crates/(sql-parser|expr|query|physical-plan|execution|vm|pg)/`,
		`crates/(core|engine)/src/(sql|vm|estimation)`)},
	{"datastore", under(`crates/(datastore|engine|table)/`, `crates/core/src/(db/|error\.rs)`)},
	{"subscription", under(`crates/subscription/`, `crates/core/src/subscription`)},
	{"auth", under(`crates/auth/`, `crates/(core|client-api)/src/auth`)},
	{"websocket", under(`crates/client-api/src/(routes/subscribe|util/websocket)`, `crates/core/src/client`,
		`crates/client-api-messages/src/websocket`)},
	{"http", under(`crates/client-api(-messages)?/`)},
	{"wasm", under(`crates/core/src/host/wasm`)},
	{"v8", under(`crates/core/src/host/v8`)},
	{"encoding", under(`crates/(sats|lib|primitives|data-structures)/`)},
	{"host", under(`crates/`)},
}

func under(prefixes ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(prefixes, "|") + `)`)
}

// Subsystem names the part of SpacetimeDB that a source file belongs to, or
// gives "" for tooling, demos and generated code.
func Subsystem(file string) string {
	for _, part := range layout {
		if part.path.MatchString(file) {
			return part.subsystem
		}
	}
	return ""
}

//go:build unix

package realnode

const (
	manifest   = "spacetimedb/Cargo.toml"
	dependency = `spacetimedb = "=2.8.3"`
)

// misconfigured is a fix for a Cargo.toml that has the wrong text in place of the right one.
func misconfigured(name, slug, says, wrong, right string) fix {
	return fix{
		name: name, slug: slug, needs: rustProject, says: []string{says},
		provoke: func(s *site) { s.edit(manifest, right, wrong) },
		follow:  func(s *site) { s.edit(manifest, wrong, right) },
	}
}

// inProject runs a command that the step quotes in the module's folder.
func inProject(command string, values ...string) func(*site) {
	return func(s *site) { s.typed(command, append(values, "cargo", "cd spacetimedb; cargo")...) }
}

var manifestFixes = []fix{
	misconfigured("library that is no cdylib", "rust-module-not-cdylib", "`crate-type = [\"cdylib\"]`",
		"# no type", `crate-type = ["cdylib"]`),
	misconfigured("version without quotes", "cargo-manifest-bare-version", "a version needs double quotes",
		"spacetimedb = 2.8.3", dependency),
	misconfigured("path from another repository", "cargo-path-dependency-missing", "in place of the `path`",
		`spacetimedb = { path = "../crates/bindings" }`, dependency),
	misconfigured("unknown feature", "cargo-feature-unknown", "out of that dependency's `features`",
		`spacetimedb = { version = "=2.8.3", features = ["procedures"] }`, dependency),
	misconfigured("manifest without an edition", "uuid-needs-randomness-source", "set `edition = \"2021\"`",
		"# no edition", `edition = "2021"`),
	{
		name: "crate that is no dependency", slug: "rust-spacetimedb-not-a-dependency", needs: rustProject,
		provoke: func(s *site) { s.edit(manifest, dependency, "") },
		follow:  inProject("cargo add spacetimedb@=<version>", "<version>", newRelease),
	},
	{
		name: "filter without the unstable feature", slug: "rust-unstable-feature-off", needs: rustProject,
		provoke: func(s *site) {
			s.writeModule(`#[spacetimedb::client_visibility_filter]
				const SEEN: spacetimedb::Filter = spacetimedb::Filter::Sql("SELECT * FROM note");`)
		},
		follow: inProject("cargo add spacetimedb --features unstable"),
	},
}

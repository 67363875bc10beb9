//go:build unix

package realnode

// compileFixes are for mistakes in a Rust module.
var compileFixes = []fix{
	rewritten("table named as in 1.x", "rust-name-must-be-string", "accessor =",
		`#[table(name = chat)] pub struct Chat { text: String }`, `#[table(accessor = chat)] pub struct Chat { text: String }`),
}

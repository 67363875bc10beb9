package node

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/crypto/sha3"

	"sidenote/internal/node/internal/raw"
	"sidenote/internal/paths"
)

// ErrSyntax is the error of a file that is no TOML.
var ErrSyntax = errors.New("is not valid TOML")

// ReadTOML reads [Dir.Metadata] or [Dir.Config].
func ReadTOML(path string) (map[string]any, error) {
	data, err := raw.ReadFile(path, 1<<20)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	err = toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &values)
	if err == nil {
		return values, nil
	}
	// The parser takes a size such as 64KB for text, but quotes would not mend that.
	cause := strings.NewReplacer("toml: ", "", "strings must be quoted",
		"write a number in digits alone, and text in quotes").Replace(err.Error())
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		cause = fmt.Sprintf("line %d: %s", line, cause)
	}
	return nil, fmt.Errorf("%s %w: %s", filepath.Base(path), ErrSyntax, cause)
}

// Version gives the highest version that has run here, or "" if that is not known.
func (d Dir) Version() string {
	metadata, _ := ReadTOML(d.Metadata()) // nil on an error
	version, _ := metadata["version"].(string)
	return version
}

// root gives the folder in which the CLI keeps this directory beside its programs, if it does.
func (d Dir) root() (_ string, ok bool) {
	path, err := filepath.Abs(string(d))
	return filepath.Dir(path), err == nil && filepath.Base(path) == dataName
}

// InstalledVersion gives the version that `spacetime start` would run here, or "" if that is not known.
func (d Dir) InstalledVersion() string {
	root, ok := d.root()
	current, err := os.Readlink(filepath.Join(root, "bin", "current"))
	if !ok || err != nil {
		return ""
	}
	return filepath.Base(current)
}

// A KeyPair is the paths of the keys with which a node signs tokens.
type KeyPair struct {
	Private string `json:"private"`
	Public  string `json:"public"`
}

// KeysIn gives the paths of the keys in a folder, under their usual names.
func KeysIn(folder string) KeyPair {
	private := filepath.Join(folder, privateKeyName)
	return KeyPair{private, private + ".pub"}
}

// Keys tells where the node looks for its keys: by its flags, its config, or the CLI's folder.
// process and config may be nil.
func (d Dir) Keys(process *Process, config map[string]any) (_ KeyPair, known bool) {
	var keys KeyPair
	authority, _ := config["certificate-authority"].(map[string]any)
	keys.Private, _ = authority["jwt-priv-key-path"].(string)
	keys.Public, _ = authority["jwt-pub-key-path"].(string)
	switch {
	case process == nil && keys == KeyPair{}:
		keys = d.keysOfCLI()
	case process == nil:
	case !process.sees(d):
		return KeyPair{}, false
	case process.flag("--jwt-priv-key-path") != "":
		keys = KeyPair{process.flag("--jwt-priv-key-path"), process.flag("--jwt-pub-key-path")}
	case keys == KeyPair{} && process.flag("--jwt-key-dir") != "":
		keys = KeysIn(process.flag("--jwt-key-dir"))
	}
	if process != nil {
		keys = KeyPair{process.resolve(keys.Private), process.resolve(keys.Public)}
	}
	return keys, filepath.IsAbs(keys.Private) && filepath.IsAbs(keys.Public)
}

func (d Dir) keysOfCLI() KeyPair {
	root, ok := d.root()
	folder := filepath.Join(root, "config")
	if home, inHome := strings.CutSuffix(root, filepath.FromSlash("/.local/share/spacetime")); inHome {
		folder = filepath.Join(home, ".config", "spacetime")
	}
	keys, _ := filepath.Glob(filepath.Join(folder, privateKeyName+"*")) // an odd path holds none
	if !ok || !paths.Exists(folder) || d.InstalledVersion() == "" && len(keys) == 0 {
		return KeyPair{}
	}
	return KeysIn(folder)
}

// Program is the path of the module with this hash, in hex.
func (d Dir) Program(hash string) string { return d.join(programsName, hash[:2], hash[2:]) }

// ProgramIsSound reports whether that module's file matches its name.
func (d Dir) ProgramIsSound(hash string) (bool, error) {
	file, _, err := raw.Open(d.Program(hash))
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }() // it was only read
	keccak := sha3.NewLegacyKeccak256()
	_, err = io.Copy(keccak, file)
	return hex.EncodeToString(keccak.Sum(nil)) == hash, err
}

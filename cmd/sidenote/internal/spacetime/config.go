package spacetime

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/zeebo/blake3"

	"sidenote/internal/statefile/bounded"
)

// maxConfig has room for 500 servers. The time to parse TOML grows with the square of its keys.
const maxConfig bounded.Limit = 64 << 10

// A config is cli.toml.
type config struct {
	DefaultServer string        `toml:"default_server"`
	Servers       []savedServer `toml:"server_configs"`
	Token         string        `toml:"spacetimedb_token"`

	path    string
	missing bool
}

type savedServer struct{ Nickname, Host, Protocol string }

func (c Command) configPath() string {
	const name = "cli.toml"
	root := c.flags["root-dir"]
	if root == "" && runtime.GOOS == "windows" {
		root = filepath.Join(os.Getenv("LocalAppData"), "SpacetimeDB")
	}
	switch xdg := os.Getenv("XDG_CONFIG_HOME"); {
	case c.has("config-path"):
		return c.flags["config-path"]
	case root != "":
		return filepath.Join(root, "config", name)
	case filepath.IsAbs(xdg):
		return filepath.Join(xdg, "spacetime", name)
	default:
		home, _ := os.UserHomeDir() // without a home there is no file
		return filepath.Join(home, ".config", "spacetime", name)
	}
}

func readConfig(path string) (*config, error) {
	c := &config{path: path}
	data, err := bounded.ReadFile(path, maxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		c.missing, c.DefaultServer = true, "maincloud"
		c.Servers = []savedServer{
			{"maincloud", "maincloud.spacetimedb.com", "https"}, {"local", "127.0.0.1:3000", "http"},
		}
		return c, nil
	} else if err != nil {
		return nil, err
	}
	if toml.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), c) != nil {
		return nil, fmt.Errorf("%s is not valid", path) // the parser's own words might quote the token
	}
	return c, nil
}

// server resolves a nickname, a host or a URL, or else the default. It also gives the URL, if there is one.
func (c *config) server(asked choice) (choice, *url.URL) {
	switch {
	case asked.Value != "":
	case c.missing:
		asked = choice{c.DefaultServer, "the built-in default, since there is no " + c.path}
	case c.DefaultServer == "":
		return choice{"none", "no default_server in " + c.path}, nil
	default:
		asked = choice{c.DefaultServer, "default_server in " + c.path}
	}
	address, nickname := asked.Value, ""
	if !strings.Contains(address, "://") {
		i := slices.IndexFunc(c.Servers, func(s savedServer) bool { return s.Nickname == address || s.Host == address })
		if i < 0 {
			return choice{address + ", which is not a server in " + c.path, asked.Source}, nil
		}
		address, nickname = c.Servers[i].Protocol+"://"+c.Servers[i].Host, c.Servers[i].Nickname
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return choice{"not a valid URL", asked.Source}, nil
	}
	shown := parsed.Scheme + "://" + parsed.Host // the rest may hold a secret
	if nickname != "" {
		shown = nickname + " (" + shown + ")"
	}
	return choice{shown, asked.Source}, parsed
}

// identity says whose the saved token is. It shows only what a server shows to anyone: the identity and its issuer.
func (c *config) identity() choice {
	if c.Token == "" {
		return choice{"none: not logged in", "no spacetimedb_token in " + c.path}
	}
	source := "spacetimedb_token in " + c.path
	var claims struct{ Iss, Sub string }
	_, rest, _ := strings.Cut(c.Token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(payload, "="))
	if cmp.Or(err, json.Unmarshal(decoded, &claims)) != nil || claims.Iss == "" || claims.Sub == "" {
		return choice{"unknown: the saved token is not a valid one", source}
	}
	return choice{identityOf(claims.Iss, claims.Sub) + ", issued by " + claims.Iss, source}
}

// identityOf derives an identity as a node does: a prefix, a checksum, and a hash of the claims.
func identityOf(issuer, subject string) string {
	const prefix, hashLength, checksumLength = "\xc2\x00", 26, 4
	hash := blake3.Sum256([]byte(issuer + "|" + subject))
	checksum := blake3.Sum256(append([]byte(prefix), hash[:hashLength]...))
	return hex.EncodeToString(slices.Concat([]byte(prefix), checksum[:checksumLength], hash[:hashLength]))
}

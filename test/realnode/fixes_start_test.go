//go:build unix

package realnode

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// startFixes are for a node that does not start, or whose machine is in its way.
var startFixes = []fix{
	{
		name: "taken port", slug: "port-is-already-in-use-please-free-up-the-port",
		provoke: func(s *site) { s.occupy(s.addr) },
		says:    []string{"choose another port with `--listen-addr <ip>:<port>`"},
		follow:  moveToFreePort,
	},
	{
		name: "taken port on an old node", slug: "address-already-in-use", release: oldRelease,
		provoke: func(s *site) { s.occupy(s.addr) },
		says:    []string{"choose another port", "--listen-addr"},
		follow:  moveToFreePort,
	},
	{
		name: "host name as listen address", slug: "port-is-already-in-use-please-free-up-the-port", step: 1,
		provoke: func(s *site) { s.flags = []string{"--listen-addr", "game.invalid:" + portOf(s.addr)} },
		says:    []string{"as an IP address"},
		follow:  dropFlags,
	},
	{
		name: "listen address without a port", slug: "invalid-socket-address",
		provoke: func(s *site) { s.flags = []string{"--listen-addr", "127.0.0.1"} },
		says:    []string{"Write it with a port"},
		follow:  dropFlags,
	},
	{
		name: "listen address with a slash", slug: "invalid-port-value",
		provoke: func(s *site) { s.flags = []string{"--listen-addr", s.addr + "/"} },
		says:    []string{"no trailing slash"},
		follow:  dropFlags,
	},
	{
		name: "second node", slug: "cannot-take-lock-on-database-spacetime-pid-alread",
		provoke: func(s *site) { newSite(s.T, s.bench, s.root).mustStart() },
		says:    []string{"stop it first", "`spacetime.pid` in the data directory holds its process id"},
		follow: func(s *site) {
			s.sh("kill $(cat data/spacetime.pid); flock data/spacetime.pid true; flock data/control-db/db true")
		},
	},
	{
		name: "data from a newer release", slug: "metadata-toml-indicates-that-this-database-is-from-a",
		release: oldRelease,
		provoke: func(s *site) { s.edit("data/metadata.toml", oldRelease, "1.12.0") },
		says:    []string{"Development:", "a new, empty `--data-dir`"},
		follow:  startAfresh, lost: allRows,
	},
	{
		name: "data from a newer minor release", slug: "data-directory-from-a-newer-release",
		provoke: func(s *site) { s.edit("data/metadata.toml", `version = "2.`, `version = "2.10`) },
		says:    []string{"Development:", "a new, empty `--data-dir`"},
		follow:  startAfresh, lost: allRows,
	},
	{
		name: "data of another edition", slug: "metadata-toml-at-indicates-that-this-database-i",
		provoke: func(s *site) {
			s.sh("cp -a data cloud")
			s.edit("cloud/metadata.toml", "standalone", "cloud")
			s.flags = []string{"--data-dir", s.path("cloud")}
		},
		says:   []string{"Point `--data-dir` at this edition's own directory"},
		follow: dropFlags,
	},
	{
		name: "empty metadata", slug: "metadata-toml-is-damaged",
		provoke: func(s *site) { s.write("data/metadata.toml", "") },
		says:    []string{"Rewrite `metadata.toml` as two lines"},
		follow: func(s *site) {
			lines := strings.Join(regexp.MustCompile(`\w+ = "[^"]+"`).FindAllString(s.step, -1), "\n")
			s.write("data/metadata.toml", strings.Replace(lines, "<release that last ran>", s.release, 1))
		},
	},
	{
		name: "no key flags", slug: "cannot-omit-jwt-pub-priv-key-path-when-those",
		provoke: func(s *site) { s.keyFlags = nil },
		says:    []string{"pass both `--jwt-pub-key-path` and `--jwt-priv-key-path`", "name its old keys"},
		follow: func(s *site) {
			key := s.path("keys/id_ecdsa")
			s.keyFlags = []string{"--jwt-pub-key-path", key + ".pub", "--jwt-priv-key-path", key}
		},
	},
	{
		name: "empty instance pool", slug: "config-toml-bad-value-reported-at-line-1",
		provoke: func(s *site) { s.write("data/config.toml", infoLogs+"[wasm]\nprocedure-instance-pool-size = 0\n") },
		says:    []string{"correct the setting"},
		follow:  func(s *site) { s.edit("data/config.toml", "size = 0", "size = 1") },
	},
	{
		name: "heap fractions the wrong way round", slug: "v8-heap-policy-heap-retire-fraction-is-below",
		provoke: func(s *site) {
			s.write("data/config.toml",
				infoLogs+"[v8-heap-policy]\nheap-gc-trigger-fraction = 0.8\nheap-retire-fraction = 0.5\n")
		},
		symptom: logged("heap-retire-fraction"),
		says:    []string{"set `heap-retire-fraction` above `heap-gc-trigger-fraction`", "restart"},
		follow: func(s *site) {
			s.stop()
			s.edit("data/config.toml", "0.5", "0.9")
		},
	},
	{
		name: "page pool size in words", slug: "unrecognized-format-in-page-pool-max-size",
		provoke: func(s *site) { s.flags = []string{"--page_pool_max_size", "large"} },
		says:    []string{"`--page_pool_max_size 2GiB`"},
		follow:  func(s *site) { s.flags[1] = "2GiB" },
	},
	{
		name: "file as data directory", slug: "not-a-directory",
		provoke: func(s *site) { s.flags = []string{"--data-dir", s.path("data/config.toml")} },
		says:    []string{"Give the folder, not a file inside it"},
		follow:  dropFlags,
	},
	{
		name: "files of root", slug: "permission-denied", needs: superuser,
		provoke: func(s *site) {
			s.runAsNobody()
			s.sh("chown -R 0 data/control-db")
		},
		follow: func(s *site) {
			s.typed("sudo chown -R <user> <dir>", "sudo ", "", "<user>", "65534", "<dir>", "data")
			s.typed("chmod -R u+rwX <dir>", "<dir>", "data")
		},
	},
	{
		name: "public key of root", slug: "unable-to-read-public-key-for-jwt-token-verificati", needs: superuser,
		provoke: func(s *site) {
			s.runAsNobody()
			s.sh("chown 0 keys/id_ecdsa.pub; chmod 600 keys/id_ecdsa.pub")
		},
		says:   []string{"readable by the node's user"},
		follow: func(s *site) { s.sh("chmod 644 keys/id_ecdsa.pub") },
	},
	{
		name: "private key lost", slug: "unable-to-read-private-key-for-jwt-token-signing",
		provoke: func(s *site) { s.sh("mv keys/id_ecdsa backup") },
		says:    []string{"restore it from a backup"},
		follow:  func(s *site) { s.sh("cp -p backup/id_ecdsa keys") },
	},
	{
		name: "full disk", slug: "disk-full",
		provoke: func(s *site) {
			s.moveToSmallDisk()
			s.onSmallDisk("sh -c '! cat /dev/zero > " + s.path("data/ballast") + "'")
		},
		says: []string{"free space", "restart the node"},
		follow: func(s *site) {
			s.onSmallDisk("rm " + s.path("data/ballast"))
			s.stop()
		},
	},
	{
		name: "read-only volume", slug: "read-only-file-system",
		provoke: func(s *site) {
			s.moveToSmallDisk()
			s.onSmallDisk("mount -o remount,bind,ro " + s.path("data"))
		},
		says:   []string{"mount the volume read-write"},
		follow: func(s *site) { s.onSmallDisk("mount -o remount,bind,rw " + s.path("data")) },
	},
	{
		name: "few descriptors", slug: "too-many-open-files",
		provoke: func(s *site) { s.limits = "ulimit -S -n 16" },
		says:    []string{"restart", "`ulimit -n 65536`"},
		follow: func(s *site) {
			s.stop()
			s.limits += "; ulimit -n 65536 || ulimit -n $(ulimit -H -n)"
		},
	},
	{
		name: "file size limit", slug: "file-too-large",
		provoke: func(s *site) { s.limits = "trap '' XFSZ; ulimit -S -f 128" },
		says:    []string{"`ulimit -f unlimited`", "restart"},
		follow: func(s *site) {
			s.stop()
			s.limits += "; ulimit -f unlimited"
		},
	},
}

const infoLogs = "[logs]\nlevel = \"info\"\n"

func portOf(addr string) string { return addr[strings.LastIndex(addr, ":")+1:] }

func (s *site) occupy(addr string) {
	listener, err := net.Listen("tcp", addr)
	must(s.T, err)
	s.Cleanup(func() { must(s.T, listener.Close()) })
}

func moveToFreePort(s *site) { s.addr = freeAddr(s.T) }

func dropFlags(s *site) { s.flags = nil }

// startAfresh leaves the old data behind, and publishes to an empty directory in its place.
func startAfresh(s *site) {
	s.stop()
	must(s.T, os.Rename(s.path("data"), s.path("old-data")))
	s.sh("mkdir data; cp -a old-data/cache data") // only saves compiling the module again
	s.publish("trial")
}

func (s *site) runAsNobody() {
	s.user = &syscall.Credential{Uid: 65534, Gid: 65534}
	s.sh("chown -R 65534:65534 data keys")
}

// moveToSmallDisk puts the data on a file system in memory, in a mount namespace that only this site sees.
func (s *site) moveToSmallDisk() {
	if output, err := s.try("unshare -rm true"); err != nil {
		s.Skipf("this takes Linux's user namespaces: %s", output)
	}
	cmd := exec.Command("unshare", "-rm", "sh", "-c",
		"mv data original && mkdir data && mount -t tmpfs -o size=64m none data && cp -a original/. data && "+
			"echo mounted >&2 && exec sleep infinity")
	cmd.Dir = s.root
	holder := startProcess(s.T, cmd, s.path("mount.stderr"))
	s.Cleanup(holder.kill)
	if !holder.await(func() bool { return string(read(s.T, s.path("mount.stderr"))) == "mounted\n" }) {
		s.Fatalf("mounting: %s", read(s.T, s.path("mount.stderr")))
	}
	s.launcher = []string{"nsenter", "-t", strconv.Itoa(cmd.Process.Pid), "-U", "-m", "--preserve-credentials"}
}

func (s *site) onSmallDisk(command string) { s.sh(strings.Join(s.launcher, " ") + " " + command) }

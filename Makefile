PREFIX ?= /usr/local
# Quoted for the shell, which does not always expand the ~ of PREFIX=~/.local.
prefix = "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"
GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
NFPM_VERSION := v2.46.0
NFPM := .tools/nfpm-$(NFPM_VERSION)/nfpm

.PHONY: build demo test test-tools test-race test-portable test-binary lint bench picture install uninstall dist test-dist clean

build:
	@command -v go >/dev/null || { echo "go is not on PATH. Before 'sudo make install', run 'make build' as yourself." >&2; exit 1; }
	@deploy/install-packages build
	go build -o bin/ ./cmd/...
	@deploy/package/write-help bin

demo: build
	bin/sidenote replay --format pretty test/logs/demo.log

# The packages' own tests run in both builds. Those in test/ drive the binary and are slow, so they run once.
# So do the extractor's: its grammars need cgo, and are slow to compile again.
OWN_TESTS = $$(go list ./... | grep -v -e '^sidenote/test/' -e /sidenote-extract)
# `make lint` vets the code. To vet it again in each build would take a minute.
GO_TEST = go test -count=1 -vet=off

test: test-race test-portable test-binary

test-tools:
	@deploy/install-packages test

# The suites in test/ look in .tools/bin by themselves. The page's test looks for Chromium only on PATH.
test-race test-portable: export PATH := $(CURDIR)/.tools/bin:$(PATH)

# Without GORACE, each process that a script starts would wait a second before it exits.
test-race: test-tools
	GORACE=atexit_sleep_ms=0 $(GO_TEST) -race $(OWN_TESTS)

test-portable: test-tools
	CGO_ENABLED=0 $(GO_TEST) $(OWN_TESTS)

test-binary: build test-tools
	$(GO_TEST) ./test/... ./cmd/sidenote-extract/...
	SIDENOTE_TEST_BINARY=$(CURDIR)/bin/sidenote go test -C test/collector -count=1 -vet=off .

# The linter's cache names files by their full path, so one that is shared with another checkout gives false findings.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: $(GOLANGCI_LINT)
	@deploy/install-packages build
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd test/collector && $(CURDIR)/$(GOLANGCI_LINT) run

# Compiling it takes minutes, so conda-forge's build is preferred where it can be had.
$(GOLANGCI_LINT):
	command -v micromamba >/dev/null && micromamba create -qy -p $(abspath $(@D)/..) -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION) || \
		GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

# Debian's ripgrep is old, so conda-forge's is preferred where it can be had.
bench: export PATH := $(CURDIR)/.tools/ripgrep/bin:$(PATH)
bench: build
	[ -d .tools/ripgrep ] || ! command -v micromamba >/dev/null || micromamba create -qy -p $(CURDIR)/.tools/ripgrep -c conda-forge ripgrep
	@deploy/install-packages bench
	go run ./test/bench $(BENCHFLAGS)

# The README's picture. Chromium's sandbox does not start under root, and the page is our own.
picture: export PATH := $(CURDIR)/.tools/bin:$(PATH)
picture: build test-tools
	bin/sidenote report test/logs/demo.log --html bin/report.html >/dev/null
	chromium --headless --no-sandbox --disable-gpu --disable-background-networking --hide-scrollbars \
		--window-size=900,670 --screenshot=docs/report.png bin/report.html

SOURCES := go.mod go.sum annotator cmd internal patterns sinks sources

# A fresh build is installed as it is: sudo may have no go, and would leave root's files here.
install:
	@[ -d bin/share ] && [ -z "$$(find $(SOURCES) -newer bin/share)" ] || $(MAKE) build
	deploy/package/lay-out bin "$(DESTDIR)"$(prefix) $(prefix)

uninstall:
	cd "$(DESTDIR)"$(prefix) && rm -rf bin/sidenote bin/sidenote-extract share/doc/sidenote \
		share/man/man1/sidenote.1 share/man/man1/sidenote-*.1 share/bash-completion/completions/sidenote \
		share/zsh/site-functions/_sidenote share/fish/vendor_completions.d/sidenote.fish \
		lib/systemd/system/sidenote.service lib/systemd/system/sidenote-backup.* lib/systemd/catalog/sidenote.catalog

dist: build $(NFPM)
	@deploy/install-packages dist
	NFPM=$(CURDIR)/$(NFPM) deploy/package/dist

$(NFPM):
	GOBIN=$(CURDIR)/$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

test-dist: dist
	@deploy/install-packages test-dist
	SIDENOTE_DIST=$(CURDIR)/dist go test -count=1 -v ./test/dist

clean:
	rm -rf bin dist .tools

PREFIX ?= /usr/local
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: build demo test lint bench install clean

build:
	@deploy/install-packages build
	go build -trimpath -o bin/ ./cmd/...

demo: build
	bin/sidenote replay --format pretty test/logs/demo.log

test: build
	@deploy/install-packages test
	go test ./...
	SIDENOTE_TEST_BINARY=$(CURDIR)/bin/sidenote go test -C test/collector -count=1 -vet=off .

lint: $(GOLANGCI_LINT)
	@deploy/install-packages build
	go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd test/collector && $(CURDIR)/$(GOLANGCI_LINT) run
	for os in linux darwin windows; do CGO_ENABLED=0 GOOS=$$os go build -o /dev/null ./cmd/sidenote || exit; done

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench: build
	@deploy/install-packages bench
	go run ./test/bench $(BENCHFLAGS)

install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install -m 755 bin/sidenote bin/sidenote-extract $(DESTDIR)$(PREFIX)/bin

clean:
	rm -rf bin dist .tools

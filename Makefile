# Each target does its own set-up; see scripts/need.

GOLANGCI_LINT_VERSION := v2.13.2
GOLANGCI_LINT := build/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# ARGS goes to the benchmark driver as it is, $ signs and all.
override ARGS := $(value ARGS)

.PHONY: spindle demo test test-ghc96 soak lint bench bench-cliffs bench-pauses bench-ghc bench-heap qemu-placement clean toolchain

# Builds the command as ./spindle.
spindle:
	go build -o spindle ./cmd/spindle

# Finds, explains and replays a race in a test that passes on the stock runtime.
demo: spindle toolchain
	@mkdir -p build/demo
	@printf '\n== On the stock runtime, the test passes.\n'
	"$${SPINDLE_GHC:-ghc}" -v0 -O -threaded -outputdir build/demo -o build/demo/stock examples/Tickets.hs
	build/demo/stock
	@printf '\n== Relinked with Spindle, it runs under many schedules.\n'
	./spindle ghc -v0 -O -threaded -outputdir build/demo -o build/demo/tickets examples/Tickets.hs
	./spindle explore --save build/demo/tickets.schedule build/demo/tickets </dev/null; test $$? = 1
	@printf '\n== The saved schedule brings the bug back.\n'
	build/demo/tickets +RTS --replay=build/demo/tickets.schedule; test $$? = 1

test: toolchain
	@scripts/need ghc-prof
	@scripts/need chromium
	@scripts/need libghc-ghc-events-dev
	@scripts/need cabal-install
	@scripts/need libghc-hspec-dev libghc-async-dev
	go test -timeout 30m ./...

# The same with GHC 9.6.6, which is set up in a cache folder.
test-ghc96:
	scripts/with-ghc96 make test

# Repeats the concurrent programs, as in make soak COUNT=20 ONLY='^smp-'.
soak: COUNT = 200
soak: toolchain
	go test ./test/programs -v -count 1 -timeout 0 -run 'Soak/($(value ONLY))' -soak $(COUNT)

lint: toolchain $(GOLANGCI_LINT)
	@scripts/need shellcheck
	$(GOLANGCI_LINT) run ./...
	shellcheck scripts/* .ci/run
	scripts/check-haskell

# Compares Spindle with the stock runtime. make bench ARGS=-help lists options.
bench: toolchain
	@scripts/need $$(cat bench/apps/*.debs)
	go run ./internal/bench/driver $(ARGS)

# Measures the cases where a runtime's cost can grow out of proportion.
bench-cliffs: toolchain
	go run ./internal/bench/driver cliffs $(ARGS)

# Measures pauses with 400 MB live.
bench-pauses: toolchain
	go run ./internal/bench/driver pauses $(ARGS)

# Compares GHC on Spindle with GHC on its own runtime.
bench-ghc: toolchain
	go build -o build/spindle ./cmd/spindle
	go run ./internal/bench/driver ghc $(ARGS)

# Compares spindle heap with hp2ps on a profile of 100 MB.
bench-heap: toolchain
	@scripts/need time
	go test ./internal/heapview -run '^$$' -bench Commands -benchtime 3x -v

# Checks -qa and --numa on an emulated machine with 88 CPUs.
qemu-placement: spindle toolchain
	scripts/qemu-placement

# Packs a release in dist/. make dist GHCS=ghc leaves out GHC 9.6.6.
.PHONY: dist
dist: toolchain
	scripts/dist $(GHCS)

clean:
	rm -rf build dist spindle

toolchain:
	@scripts/need gcc libc6-dev binutils ghc

$(GOLANGCI_LINT):
	GOBIN="$$PWD/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

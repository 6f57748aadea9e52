# Each target does its own set-up; see scripts/need.

GOLANGCI_LINT_VERSION := v2.13.2
ACTIONLINT_VERSION := 1.7
GOLANGCI_LINT := build/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# GHC=9.12.1 runs a target with that compiler, which is installed in the user's cache.
# Without it the target uses the ghc at hand.
GHC :=
WITH_GHC = scripts/with-ghc '$(GHC)'
# One release of each series that conda-forge has.
NEWER_GHCS := 9.6.7 9.8.4 9.10.2 9.12.1

# ARGS goes to the benchmark driver as it is, $ signs and all.
override ARGS := $(value ARGS)

.PHONY: spindle demo test test-short test-ghc96 test-all soak lint bench bench-cliffs bench-pauses bench-ghc bench-explore bench-heap qemu-placement clean

# Builds the command as ./spindle.
spindle:
	go build -o spindle ./cmd/spindle

# Finds, explains and replays a race in a test that passes on the stock runtime.
demo: spindle
	@mkdir -p build/demo
	@printf '\n== On the stock runtime, the test passes.\n'
	$(WITH_GHC) sh -c 'exec "$${SPINDLE_GHC:-ghc}" "$$@"' ghc -v0 -O -threaded -outputdir build/demo -o build/demo/stock examples/Tickets.hs
	build/demo/stock
	@printf '\n== Relinked with Spindle, it runs under many schedules.\n'
	$(WITH_GHC) ./spindle ghc -v0 -O -threaded -outputdir build/demo -o build/demo/tickets examples/Tickets.hs
	./spindle explore --save build/demo/tickets.schedule build/demo/tickets </dev/null; test $$? = 1
	@printf '\n== The saved schedule brings the bug back.\n'
	build/demo/tickets +RTS --replay=build/demo/tickets.schedule; test $$? = 1

test:
	$(WITH_GHC) scripts/test ./...

# The self-test, and the programs that show most of what differs between compilers.
test-short:
	$(WITH_GHC) go run ./cmd/spindle doctor
	$(WITH_GHC) go test ./test/programs -caps 2 \
		-run 'ComparedWithStock|TestPrograms/^(control|inspect|core-apply-patterns|conc-throwto-mask|ffi-wrapper|os-fork-process)$$'

# The same with GHC 9.6.6, which is set up in a cache folder.
test-ghc96:
	scripts/with-ghc96 make test GHC=

# The tests with every compiler.
test-all: test test-ghc96
	for version in $(NEWER_GHCS); do $(MAKE) test GHC=$$version || exit; done

# Repeats the concurrent programs, as in make soak COUNT=20 ONLY='^smp-'.
soak: COUNT = 200
soak:
	$(WITH_GHC) go test ./test/programs -v -count 1 -timeout 0 -run 'Soak/($(value ONLY))' -soak $(COUNT)

lint: $(GOLANGCI_LINT)
	@scripts/need shellcheck
	$(GOLANGCI_LINT) run ./...
	shellcheck scripts/* .ci/run
	$(WITH_GHC) scripts/check-haskell
	sed -n '/^```yaml/,/^```$$/{/^```/!p}' docs/guides/ci.md | "$$(scripts/get-conda actionlint $(ACTIONLINT_VERSION))/bin/actionlint" -

# Compares Spindle with the stock runtime. make bench ARGS=-help lists options.
bench:
	@$(WITH_GHC) sh -c 'case $$("$${SPINDLE_GHC:-ghc}" --print-libdir) in /usr/lib/*) scripts/need $$(cat bench/apps/*.debs) ;; esac'
	$(WITH_GHC) go run ./internal/bench/driver $(ARGS)

# Measures the cases where a runtime's cost can grow out of proportion.
bench-cliffs:
	$(WITH_GHC) go run ./internal/bench/driver cliffs $(ARGS)

# Measures pauses with a few hundred megabytes live.
bench-pauses:
	$(WITH_GHC) go run ./internal/bench/driver pauses $(ARGS)

# Compares GHC on Spindle with GHC on its own runtime.
bench-ghc:
	@mkdir -p build/bench
	go build -o build/spindle ./cmd/spindle
	$(WITH_GHC) go run ./internal/bench/driver ghc $(ARGS)

# Measures how soon spindle explore finds each race of testdata/races.
bench-explore:
	go build -o build/spindle ./cmd/spindle
	$(WITH_GHC) go run ./internal/bench/driver explore $(ARGS)

# Compares spindle heap with hp2ps on a profile of 100 MB.
bench-heap:
	@scripts/need time
	$(WITH_GHC) go test ./internal/heapview -run '^$$' -bench Commands -benchtime 3x -v

# Checks -qa and --numa on an emulated machine with 88 CPUs.
qemu-placement: spindle
	$(WITH_GHC) scripts/qemu-placement

# Packs a release in dist/. make dist GHCS=ghc leaves out the newer compilers.
.PHONY: dist
dist:
	$(WITH_GHC) scripts/dist $(or $(GHCS),"$${SPINDLE_GHC:-ghc}" $(NEWER_GHCS))

clean:
	rm -rf build dist spindle

$(GOLANGCI_LINT):
	GOBIN="$$PWD/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

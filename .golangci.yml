version: "2"

run:
  tests: true

linters:
  default: none
  enable:
    - govet
    - ineffassign
    - staticcheck
    - unused
  exclusions:
    rules:
      # The Haskell heap is memory that Go's collector does not know, so its
      # addresses are integers by design.
      - path: ^internal/rts/
        linters: [govet]
        text: "^unsafeptr:"
      # The linter does not read the assembly that uses these.
      - path: ^internal/rts/gc/drain\.go$
        linters: [unused]
        text: "^(const|field) "

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

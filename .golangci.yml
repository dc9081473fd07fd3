version: "2"
run:
  build-tags: [e2e]
  timeout: 10m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - errorlint
  - gocritic
  - misspell
  - nilerr
  - nolintlint
  - revive
  - testifylint
  - unconvert
  - unparam
  - usestdlibvars
  settings:
    testifylint:
      # A test that asserts several things about an error reads better with assert.
      disable: [require-error, float-compare]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/unstick/unstick]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        processes:
          files: ["!**/internal/proc/**", "!$test"]
          deny:
            - pkg: os/exec
              desc: only internal/proc starts processes
        engine:
          files: ["**/internal/engine/**", "**/internal/engine/land/**", "!$test"]
          deny:
            - pkg: ralph/internal/flow/
              desc: the engine names no flow
            - pkg: ralph/internal/view
              desc: the engine writes events; views draw them
        flows:
          files: ["**/internal/flow/**", "!$test"]
          deny:
            - pkg: os$
              desc: a flow does no I/O
            - pkg: ralph/internal/git
              desc: a flow does no I/O
            - pkg: ralph/internal/proc
              desc: a flow does no I/O
            - pkg: ralph/internal/engine
              desc: the engine asks a flow, never the reverse
        views:
          files: ["**/internal/view/**"]
          deny:
            - pkg: ralph/internal/engine
              desc: a view draws the journal's state
        temporal:
          files: ["!**/internal/fleet/**"]
          deny:
            - pkg: go.temporal.io
              desc: only ralph-fleet links Temporal
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: ralph
    goimports:
      local-prefixes: [ralph]

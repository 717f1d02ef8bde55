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
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: ralph/internal/flow/
              desc: the engine names no flow
            - pkg: ralph/internal/view
              desc: the engine writes events; views draw them
        engine-parts:
          files: ["**/internal/engine/*/**", "**/internal/fleet/**", "**/internal/command/clean/**", "**/internal/command/draft/**", "!$test"]
          deny:
            - pkg: ralph/internal/engine$
              desc: the engine puts its parts together; they do not know it
        below-attempts:
          files:
            - "**/internal/engine/inspect/**"
            - "**/internal/engine/job/**"
            - "**/internal/engine/land/**"
            - "**/internal/engine/planstore/**"
            - "**/internal/engine/recovery/**"
          deny:
            - pkg: ralph/internal/engine/attempt
              desc: work flows one way, from an attempt to inspection and landing
            - pkg: ralph/internal/engine/manual
              desc: work flows one way, from an attempt to inspection and landing
        pure:
          files: ["**/internal/engine/ready/**", "!$test"]
          deny:
            - pkg: os$
              desc: what is ready is a pure function
            - pkg: ralph/internal/git
              desc: what is ready is a pure function
            - pkg: ralph/internal/workspace
              desc: what is ready is a pure function
        below-the-engine:
          files:
            - "**/internal/agent/**"
            - "**/internal/check/**"
            - "**/internal/control/**"
            - "**/internal/journal/**"
            - "**/internal/project/**"
            - "**/internal/runner/**"
            - "**/internal/workspace/**"
          deny:
            - pkg: ralph/internal/engine
              desc: the engine uses these, never the reverse
        cli:
          files: ["**/internal/**", "!$test"]
          deny:
            - pkg: ralph/internal/cli
              desc: only a main package uses the command line
        test-only:
          files: ["!**/internal/test/**", "!$test"]
          deny:
            - pkg: ralph/internal/test
              desc: it is for tests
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
  enable: [gofumpt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
    gofumpt:
      module-path: ralph
    goimports:
      local-prefixes: [ralph]

# goreleaser release --snapshot --clean builds everything into dist/.
version: 2
project_name: ralph

snapshot:
  version_template: 0.1.0

before:
  hooks:
    - mkdir -p .tools/completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/ralph completion $shell >.tools/completions/ralph.$shell || exit; done'

builds:
  - &build
    id: ralph
    main: ./cmd/ralph
    binary: ralph
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X ralph/internal/cli.commit={{ .FullCommit }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: ralph-fleet
    main: ./cmd/ralph-fleet
    binary: ralph-fleet

archives:
  - &archive
    id: ralph
    ids: [ralph]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, docs]
  - <<: *archive
    id: ralph-fleet
    ids: [ralph-fleet]

nfpms:
  - ids: [ralph]
    formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The Ralph authors
    description: |-
      Works through a plan of coding tasks unattended
      Ralph starts a coding agent for each task, runs your checks on what it did,
      and commits only the work that passes.
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - src: .tools/completions/ralph.bash
        dst: /usr/share/bash-completion/completions/ralph
      - src: .tools/completions/ralph.zsh
        dst: /usr/share/zsh/vendor-completions/_ralph
      - src: .tools/completions/ralph.fish
        dst: /usr/share/fish/vendor_completions.d/ralph.fish
      - src: LICENSE
        dst: /usr/share/doc/ralph/copyright
      - src: docs/*
        dst: /usr/share/doc/ralph

checksum:
  name_template: checksums.txt

# The project names no host to publish to.
release:
  disable: true

version: 2
project_name: arlarena

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/arlarena completion $shell > completions/arlarena.$shell; done'

builds:
  - main: ./cmd/arlarena
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README.md, LICENSE, docs/*, completions/*]

changelog:
  disable: true

release:
  disable: true

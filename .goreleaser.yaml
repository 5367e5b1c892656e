version: 2
project_name: aforesaid

builds:
  - &program
    id: aforesaid
    main: ./cmd/aforesaid
    binary: aforesaid
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X aforesaid/internal/base/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: aforesaid-hook
    main: ./cmd/aforesaid-hook
    binary: aforesaid-hook

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - LICENSE
      - docs
      - hooks/*.sh
      - hooks/*.ps1

# The package has no scripts: each user runs 'aforesaid install' for themselves.
nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: A local memory for coding agents
    maintainer: The aforesaid authors
    license: MIT
    section: devel
    contents:
      - { src: README.md, dst: /usr/share/doc/aforesaid/README.md }
      - { src: LICENSE, dst: /usr/share/doc/aforesaid/copyright }
      - { src: docs, dst: /usr/share/doc/aforesaid/docs, type: tree }
      - { src: hooks/*.sh, dst: /usr/share/aforesaid/hooks/ }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incminor .Version }}-dev.{{ .ShortCommit }}"

# Everything lands in dist/. Publishing needs a forge, and none is named here.
release:
  disable: true

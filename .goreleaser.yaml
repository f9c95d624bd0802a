version: 2
project_name: callframe

before:
  hooks:
    - tools/make-extras

builds:
  - main: ./cmd/callframe
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README*
      - docs
      - examples
      - { src: extras/THIRD-PARTY-LICENSES, dst: ., strip_parent: true }
      - { src: extras/completions/*, dst: completions, strip_parent: true }
      - { src: extras/man/*, dst: man, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The callframe authors
    homepage: https://github.com/callframe-abi/callframe
    license: MIT
    section: devel
    description: |-
      toolkit for calling conventions and stack frames
      From a C declaration, callframe says which register or stack slot holds
      each byte on each machine, and why. It also draws frames, writes assembly,
      and checks compilers and running programs.
    recommends: [gcc, libc6-dev]
    suggests: [clang, nasm, qemu-user]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/callframe/copyright }
      - { src: extras/THIRD-PARTY-LICENSES, dst: /usr/share/doc/callframe/THIRD-PARTY-LICENSES }
      - { src: README.md, dst: /usr/share/doc/callframe/README.md }
      - { src: examples, dst: /usr/share/doc/callframe/examples, type: tree }
      - { src: docs, dst: /usr/share/doc/callframe/docs, type: tree }
      - { src: extras/man/*, dst: /usr/share/man/man1/ }
      - { src: extras/completions/callframe.bash, dst: /usr/share/bash-completion/completions/callframe }
      - { src: extras/completions/callframe.zsh, dst: /usr/share/zsh/vendor-completions/_callframe }
      - { src: extras/completions/callframe.fish, dst: /usr/share/fish/vendor_completions.d/callframe.fish }

release:
  github: { owner: callframe-abi, name: callframe }

checksum:
  name_template: checksums.txt

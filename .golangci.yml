version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    errorlint:
      errorf: false # %v keeps a cause out of the API on purpose
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
    staticcheck:
      checks:
        - all
        - -QF* # refactorings on offer, not faults
        - -ST1000 # revive checks comments
        - -ST1020
        - -ST1021
        - -ST1022
        - -ST1003 # registers and ABIs keep the names of their specifications
        - -ST1005 # messages may start with a name, such as Clang
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
    rules:
      - path: ^(internal|cmd|tools)/ # only the library must document every name
        linters: [revive]
        text: "^exported:"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

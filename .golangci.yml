version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert
  settings:
    errcheck:
      # Nothing can be done when the terminal is gone.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Deferred clean-up of things only read, or already failed.
      - linters: [errcheck]
        source: 'defer (.*\.(Close|Rollback)\(\)|os\.RemoveAll\()'
formatters:
  enable:
    - gofmt

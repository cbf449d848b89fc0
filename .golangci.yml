version: "2"

run:
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - funlen
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - gomoddirectives
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting

  exclusions:
    presets: [std-error-handling] # unchecked Close, Flush, Remove and Print
    rules:
      # Tables of cases are long, and a test's requests and commands end with the test.
      - path: '_test\.go$|^internal/(browsertest|clitest|corpustest|gittest)/'
        linters: [funlen, noctx]

  settings:
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(|f|ln)|print|println)$
          msg: write to the io.Writer that the caller gave
    funlen:
      lines: 80
      statements: 50
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allow-types-before: "*testing.T,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-return
        - name: errorf
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
        - name: var-naming

    depguard:
      rules:
        # Each of these libraries has one home.
        go-git:
          files: ["$all", "!${config-path}/internal/gitfs/**"]
          deny:
            - {pkg: github.com/go-git, desc: only internal/gitfs speaks git}
        sql:
          files: ["!$test", "!${config-path}/cache/**"]
          deny:
            - {pkg: database/sql, desc: only cache speaks SQL}
            - {pkg: github.com/mattn/go-sqlite3, desc: only cache speaks SQL}
        commands:
          files: ["$all", "!${config-path}/cmd/**"]
          deny:
            - {pkg: github.com/spf13, desc: flags and settings stay under cmd}
        test-support:
          files:
            - "!$test"
            - "!${config-path}/bench/**"
            - "!${config-path}/internal/{agentbuild/agenttest,browsertest,clitest,corpustest,gittest}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/browsertest, desc: for tests and benchmarks only}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/clitest, desc: for tests and benchmarks only}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/corpustest, desc: for tests and benchmarks only}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/gittest, desc: for tests and benchmarks only}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/testenv, desc: for tests and benchmarks only}

        # Imports point down the package table of docs/architecture.md. Each rule names one row,
        # and the rows below it, which may not import it.
        row-cmd:
          files:
            - "!$test"
            - "${config-path}/{httpapi,indexer,cache,verify}/**"
            - "${config-path}/internal/{store,catalog,lint,agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/cmd, desc: imports point down}
        row-store:
          files:
            - "!$test"
            - "${config-path}/{httpapi,indexer,cache,verify}/**"
            - "${config-path}/internal/{catalog,lint,agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/store, desc: imports point down}
        row-catalog:
          files:
            - "!$test"
            - "${config-path}/{httpapi,indexer,cache,verify}/**"
            - "${config-path}/internal/{agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/catalog, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/lint, desc: imports point down}
        row-httpapi:
          files:
            - "!$test"
            - "${config-path}/{indexer,cache,verify}/**"
            - "${config-path}/internal/{agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/httpapi, desc: imports point down}
        row-indexer:
          files:
            - "!$test"
            - "${config-path}/{cache,verify}/**"
            - "${config-path}/internal/{agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/indexer, desc: imports point down}
        row-cache:
          files:
            - "!$test"
            - "${config-path}/verify/**"
            - "${config-path}/internal/{agentbuild,units,mcpproxy,upstream,report,convert,npm,datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/cache, desc: imports point down}
        row-tools:
          files:
            - "!$test"
            - "${config-path}/verify/**"
            - "${config-path}/internal/{datadir,gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/agentbuild, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/units, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/mcpproxy, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/upstream, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/report, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/convert, desc: imports point down}
            - {pkg: github.com/marketplace-index/marketplace-index/internal/npm, desc: imports point down}
        row-datadir:
          files:
            - "!$test"
            - "${config-path}/verify/**"
            - "${config-path}/internal/{gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/datadir, desc: imports point down}
        row-verify:
          files:
            - "!$test"
            - "${config-path}/internal/{gitfs,source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/verify, desc: imports point down}
        row-gitfs: # verify too: it reads any fs.FS, and never the network
          files:
            - "!$test"
            - "${config-path}/verify/**"
            - "${config-path}/internal/{source,tree,jsondoc,durable,process,term,unchecked}/**"
          deny:
            - {pkg: github.com/marketplace-index/marketplace-index/internal/gitfs, desc: imports point down}

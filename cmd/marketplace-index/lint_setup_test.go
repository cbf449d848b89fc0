package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/marketplace-index/marketplace-index/internal/clitest"
	"github.com/marketplace-index/marketplace-index/internal/gittest"
	"github.com/marketplace-index/marketplace-index/internal/testenv"
)

func decodeYAML(t *testing.T, name string, into any) {
	t.Helper()
	testenv.Must(t, yaml.Unmarshal([]byte(contentOf(t, testenv.Root(t), name)), into))
}

func TestActionlintAcceptsTheActionThroughTheExampleWorkflow(t *testing.T) {
	t.Parallel()
	actionlint, shell := clitest.Program(t, "actionlint"), clitest.New(t)
	workflow := strings.ReplaceAll(contentOf(t, testenv.Root(t), "docs/examples/github-workflow.yml"), "marketplace-index/marketplace-index@main", "./")
	_, shell.Dir = checkoutOf(shell, gittest.Files{"action.yml": contentOf(t, testenv.Root(t), "action.yml"), ".github/workflows/a.yml": workflow})
	shell.Run(actionlint).OK()
	gittest.Files{".github/workflows/a.yml": strings.Replace(workflow, " sarif: ", " serif: ", 1)}.WriteInto(t, shell.Dir)
	shell.Run(actionlint).Exits(1).Says("serif")
}

func TestActionTakesItsInputsAsData(t *testing.T) {
	t.Parallel()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	decodeYAML(t, "action.yml", &action)
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("an expression is pasted into %q", step.Run)
		}
	}

	const odd = "-a $(touch sprung); b"
	shell := clitest.New(t)
	repo := shell.Host.Repo("github.com/acme/plugins")
	base := repo.Commit(misnamed().Under(odd))
	repo.Commit(gittest.Files{odd + "/plugins/a/plugin.json": "{", odd + "/.marketplace-index.yaml": "entries: {'##[error]x': {}}"})
	shell.Host.Repo("github.com/other/plugins").Commit(gittest.Marketplace("other", "b"))
	shell.Run("git", "clone", "--quiet", "--depth=1", repo.URL, "ci").OK()
	shell.Dir = filepath.Join(shell.Home, "ci")
	testenv.Must(t, os.Symlink(clitest.Binary(t, clitest.Index), filepath.Join(shell.Home, "marketplace-index")))
	shell.Setenv("RUNNER_TEMP", shell.Home)
	shell.Setenv("GITHUB_ACTION_PATH", testenv.Root(t))

	last := action.Runs.Steps[len(action.Runs.Steps)-1]
	run := func(given map[string]string) clitest.Result {
		for variable, expression := range last.Env {
			input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
			value, set := given[input]
			if !set {
				value = action.Inputs[input].Default
			}
			shell.Setenv(variable, value)
		}
		return shell.Run("bash", "-c", last.Run)
	}
	run(map[string]string{"path": odd, "base": base, "sarif": "out.sarif", "client": "iva,codex"}).Exits(1).
		Says("::error file="+odd+"/plugins/a/plugin.json", "1 new error", "::stop-commands::").Omits("name-mismatch")
	run(map[string]string{"path": odd, "base": "", "against": " other/plugins\n\n"}).Exits(1).Says("name-mismatch", "name-collision")
	if !strings.Contains(contentOf(t, shell.Dir, "out.sarif"), `"baselineState":"new"`) {
		t.Error("the SARIF file lacks the new finding")
	}
	if _, err := os.Stat(filepath.Join(shell.Dir, "sprung")); err == nil {
		t.Error("an input ran as a command")
	}
}

func TestTheHookAndTheGitLabJobRun(t *testing.T) {
	t.Parallel()
	var hooks []struct {
		Entry string
		Args  []string
	}
	var gitlab struct{ Marketplace struct{ Script []string } }
	decodeYAML(t, ".pre-commit-hooks.yaml", &hooks)
	decodeYAML(t, "docs/examples/gitlab-ci.yml", &gitlab)

	shell := clitest.New(t)
	repo, checkout := checkoutOf(shell, misnamed())
	shell.Dir = checkout
	testenv.Must(t, os.Symlink(clitest.Binary(t, clitest.Index), filepath.Join(shell.Home, "marketplace-index")))
	shell.Setenv("PATH", shell.Home+":"+os.Getenv("PATH"))
	shell.Run("sh", "-c", gitlab.Marketplace.Script[0]).Exits(1).Says("name-mismatch")
	shell.Setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", repo.Head())
	shell.Run("sh", "-c", gitlab.Marketplace.Script[0]).OK()

	gittest.Files{"pre-commit": gittest.Executable("#!/bin/sh\n" + hooks[0].Entry + " " + strings.Join(hooks[0].Args, " "))}.
		WriteInto(t, filepath.Join(checkout, ".git", "hooks"))
	commit := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--all", "--allow-empty", "--message=x"}
	shell.Run("git", commit...).Exits(1).Says("name-mismatch")
	gittest.Marketplace("acme", "a", "b").WriteInto(t, checkout)
	shell.Run("git", commit...).OK().Says("0 errors, 0 warnings")
}

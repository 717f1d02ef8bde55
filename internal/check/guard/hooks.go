package guard

// hookFiles are where repositories track their commit hooks.
var hookFiles = []string{
	".husky", ".githooks", ".pre-commit-config.{yaml,yml}", "{.,}lefthook.{yaml,yml,toml,json}", ".lintstagedrc*",
	"lint-staged.config.*",
}

// inspectHooks finds edits to commit hooks, which judge the work as checks do.
func inspectHooks(files []file) (findings []Finding) {
	for _, f := range files {
		if !f.created && len(Protected([]string{f.path}, hookFiles)) > 0 {
			findings = append(findings, Finding{ChangedCheck, f.path, "it defines a commit hook"})
		}
	}
	return findings
}

package environment

import (
	"maps"
	"path"
	"slices"
	"strings"

	"ralph/internal/lazy"
)

// builds returns the jobs that make from this tree what the checkout has built
// from its own. Nothing is built that the user has not.
func (u *updater) builds() []job {
	if prepare := u.env.settings.Prepare; prepare != "" {
		j := buildJob("workspace.prepare", prepare)
		j.configured, j.guessed = true, false
		return []job{j}
	}
	var jobs []job
	add := func(j job) {
		if !slices.ContainsFunc(jobs, func(other job) bool { return other.key == j.key }) {
			jobs = append(jobs, j)
		}
	}
	for _, j := range u.prismaBuilds() {
		add(j)
	}
	packages, others := map[string][]string{}, []job{}
	for _, output := range slices.Concat(u.env.built, slices.Sorted(maps.Keys(u.record.Built))) {
		if j, ok := u.generator(output); ok {
			others = append(others, j)
		} else if dir, scripts := u.nodeScripts(output); scripts != nil {
			packages[dir] = append(packages[dir], scripts...)
		}
	}
	for _, dir := range u.inBuildOrder(packages) {
		for _, script := range buildScripts {
			if slices.Contains(packages[dir], script) {
				add(buildJob("build", inFolder(dir, u.nodeManager(dir)+" run "+script)))
			}
		}
	}
	for _, j := range append(others, u.pythonBuilds()...) { // these may embed what a package has built
		add(j)
	}
	return jobs
}

func buildJob(label, command string) job {
	anyFile := func(string) bool { return true }
	return job{key: buildPrefix + command, label: label, run: command, guessed: true, reads: anyFile}
}

var (
	// buildScripts are the scripts of a package.json that build, in their order.
	buildScripts = []string{"generate", "codegen", "prepare", "build"}
	// siteOutputs are whole sites. Tests seldom read one, and it is slow to build.
	siteOutputs = strings.Fields(".next .output _site storybook-static")
	// typeOutputs are what a framework's prepare script writes for the type checker.
	typeOutputs  = strings.Fields(".svelte-kit .nuxt")
	scriptFile   = lazy.Compile(`\.([cm]?[jt]sx?|map)$`)
	generateRule = lazy.Compile(`(?m)^(generate|gen|codegen|protos?)\s*:([^=]|$)`)
)

// nodeScripts finds the package that builds an output, and its scripts that do.
func (u *updater) nodeScripts(output string) (dir string, scripts []string) {
	base := path.Base(output)
	if slices.Contains(siteOutputs, base) || !strings.HasSuffix(output, "/") && !scriptFile().MatchString(base) {
		return "", nil
	}
	wanted := [][]string{{"generate", "codegen"}, {"build", "prepare"}}
	switch {
	case slices.Contains(typeOutputs, base):
		wanted = [][]string{{"prepare"}}
	case strings.Contains(base, "gen"):
		wanted = [][]string{{"generate", "codegen", "prepare", "build"}}
	}
	for _, dir := range foldersAbove(output) {
		has := readPackage(u.dir, dir).Scripts
		for _, choices := range wanted {
			if i := slices.IndexFunc(choices, func(script string) bool { return has[script] != "" }); i >= 0 {
				scripts = append(scripts, choices[i])
			}
		}
		if scripts != nil {
			return dir, scripts
		}
	}
	return "", nil
}

// foldersAbove lists the folders that hold name, from the nearest to ".".
func foldersAbove(name string) []string {
	return append(slices.Collect(lineage(path.Dir(strings.TrimSuffix(name, "/")))), ".")
}

func (u *updater) nodeManager(dir string) string {
	if p := projectAround(u.projects, node, dir); p != nil {
		return p.manager.name
	}
	return "npm"
}

// inBuildOrder sorts the folders of packages so that each follows those it needs.
func (u *updater) inBuildOrder(packages map[string][]string) (order []string) {
	dirs := slices.Sorted(maps.Keys(packages))
	byName := map[string]string{}
	for _, dir := range dirs {
		byName[readPackage(u.dir, dir).Name] = dir
	}
	seen := map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		if seen[dir] {
			return
		}
		seen[dir] = true
		for _, name := range readPackage(u.dir, dir).needs() {
			if needed, ok := byName[name]; ok {
				visit(needed)
			}
		}
		order = append(order, dir)
	}
	for _, dir := range dirs {
		if dir != "." {
			visit(dir)
		}
	}
	if packages["."] != nil {
		visit(".")
	}
	return order
}

// generator finds the rule of a Makefile, or else Go's own way, to generate code.
func (u *updater) generator(output string) (job, bool) {
	base := path.Base(output)
	isFolder := strings.HasSuffix(output, "/")
	isCode := isFolder && (strings.Contains(base, "gen") || !slices.Contains(builtNames, base)) ||
		path.Ext(base) == ".go" || path.Ext(base) == ".py"
	if !isCode {
		return job{}, false
	}
	for _, dir := range foldersAbove(output) {
		if isFolder && exists(u.dir, dir, "package.json") && !exists(u.dir, dir, "go.mod") {
			break
		}
		if rule := generateRule().FindStringSubmatch(readText(u.dir, dir, "Makefile")); rule != nil {
			return buildJob("build", inFolder(dir, "make "+rule[1])), true
		}
		if exists(u.dir, dir, "go.mod") {
			return buildJob("build", inFolder(dir, "go generate ./...")), true
		}
	}
	return job{}, false
}

// execCommands run an installed package's program, by package manager.
var execCommands = map[string]string{
	"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run",
}

// prismaBuilds returns the jobs for Prisma's client, which is built into node_modules.
func (u *updater) prismaBuilds() (jobs []job) {
	for _, name := range u.manifests {
		dir := path.Dir(name)
		if path.Base(name) != "package.json" || !exists(u.dir, dir, "prisma") && !exists(u.dir, dir, "schema.prisma") ||
			!slices.Contains(readPackage(u.dir, dir).needs(), "prisma") {
			continue
		}
		j := buildJob("build", inFolder(dir, execCommands[u.nodeManager(dir)]+" prisma generate"))
		j.reads = func(name string) bool { return path.Ext(name) == ".prisma" }
		jobs = append(jobs, j)
	}
	return jobs
}

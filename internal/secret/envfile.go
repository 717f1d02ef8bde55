package secret

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/file/textfile"
	"ralph/internal/lazy"
)

// MaxEnvFile is how much of a .env file is read.
const MaxEnvFile = 1 << 20

var envFileName = lazy.Compile(`(?i)^\.(env|envrc|flaskenv|dev\.vars|secrets)([._-].*)?$|\.env(\.local)?$`)

// IsEnvFile reports whether a file has a usual name for a list of variables,
// such as .env, .env.local, prod.env or .envrc.
func IsEnvFile(file string) bool { return envFileName().MatchString(path.Base(file)) }

// SetsCredential reports whether a .env file gives a value, however weak, to a
// password, a key or the like.
func SetsCredential(envFile []byte) bool {
	return len(inEnvFile(envFile)) > 0 || slices.ContainsFunc(variables(envFile), func(v variable) bool {
		return v.value != "" && namedSecret(v.name, v.value) && !standIn().MatchString(v.value)
	})
}

// inEnvFile returns the secrets of a .env file. Such a file exists to hold them,
// so there a value that looks like a key is one under any name but a public one.
func inEnvFile(data []byte) (found []Secret) {
	for _, v := range variables(data) {
		parts := secretParts(v.name, v.value)
		if len(parts) == 0 && looksRandom(v.value) && !publicName().MatchString(v.name) {
			parts = []string{v.value}
		}
		for _, part := range parts {
			found = append(found, Secret{v.name, part})
		}
	}
	return found
}

type variable struct{ name, value string }

var (
	// assignment matches a line that sets a variable, even one that is commented
	// out: last month's key may still work. The groups are the name, and a value
	// in double quotes, single quotes, backticks or none.
	assignment = lazy.Compile(`(?m)^[ \t#]*(?:(?i:export|set)[ \t]+)?([\w.-]+)[ \t]*(?:=|: )[ \t]*(?:` +
		`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|` + "`([^`]*)`" + `)[ \t;]*(?:#.*)?$|(.*))`)
	comment = lazy.Compile(`(^|[ \t])#.*`)
	escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\$`, `$`, `\\`, `\`)
)

// variables reads a .env file. Its dialects differ, and a line that one loader
// refuses may hold a secret all the same. So nothing is an error, and a value
// with escapes is returned both as written and as meant.
func variables(data []byte) (found []variable) {
	for _, match := range assignment().FindAllStringSubmatch(textfile.Text(data), -1) {
		name, bare := match[1], strings.Trim(comment().ReplaceAllString(match[5], ""), " \t\"'")
		value := match[2] + match[3] + match[4] + bare
		found = append(found, variable{name, value})
		if meant := escapes.Replace(value); meant != value {
			found = append(found, variable{name, meant})
		}
	}
	return found
}

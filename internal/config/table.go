package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A table lists the keys that fill a T.
type table[T any] []key[T]

// A key is one setting. Its name is dotted if it lies in a section.
type key[T any] struct {
	name     string
	literal  string // the default in TOML, if it is a fixed value
	fallback string // the default, as the reference gives it
	meaning  string
	read     func(*T, value) error
	validate func(*T) error
}

// field returns a key that converts its value, stores it where at points, and
// holds it to the rules.
func field[T, V any](name string, at func(*T) *V, convert func(value) (V, error), rules ...func(V) error) key[T] {
	k := key[T]{name: name}
	k.validate = func(target *T) error {
		for _, rule := range rules {
			if err := rule(*at(target)); err != nil {
				return err
			}
		}
		return nil
	}
	k.read = func(target *T, v value) (err error) {
		if *at(target), err = convert(v); err != nil {
			return err
		}
		if err := k.validate(target); err != nil {
			return v.errorf("%w", err)
		}
		return nil
	}
	return k
}

// entries returns a key for a table of strings. A later file adds to it.
func entries[T any](name string, at func(*T) *map[string]string) key[T] {
	return key[T]{name: name, read: func(target *T, v value) error {
		if *at(target) == nil {
			*at(target) = map[string]string{}
		}
		return v.each(`a table such as { NAME = "value" }`, func(name string, entry value) (err error) {
			(*at(target))[name], err = text(entry)
			return err
		})
	}}
}

func (k key[T]) doc(fallback, meaning string) key[T] {
	k.fallback, k.meaning = fallback, meaning
	return k
}

func (k key[T]) preset(literal, meaning string) key[T] {
	k.literal = literal
	return k.doc("`"+literal+"`", meaning)
}

// then returns k with f called whenever a file sets it.
func (k key[T]) then(f func(*T)) key[T] {
	read := k.read
	k.read = func(target *T, v value) error {
		f(target)
		return read(target, v)
	}
	return k
}

// read stores in target every key of the TOML table v.
func (t table[T]) read(target *T, v value) error { return t.readSection(target, v, "") }

func (t table[T]) readSection(target *T, v value, prefix string) error {
	return v.each("a table, written ["+v.name+"] above its keys", func(name string, entry value) error {
		name = prefix + name
		if i := slices.IndexFunc(t, func(k key[T]) bool { return k.name == name }); i >= 0 {
			return t[i].read(target, entry)
		}
		if slices.ContainsFunc(t, func(k key[T]) bool { return strings.HasPrefix(k.name, name+".") }) {
			return t.readSection(target, entry, name+".")
		}
		return entry.errorf("unknown key; %s", t.suggest(name))
	})
}

// suggest names the known key that an unknown one most likely stands for.
func (t table[T]) suggest(unknown string) string {
	section, leaf := splitKey(unknown)
	var best string
	least := -1
	for _, k := range t {
		keySection, keyLeaf := splitKey(k.name)
		cost := 2 * distance(leaf, keyLeaf)
		if keySection != section {
			cost++
		}
		if least < 0 || cost < least {
			best, least = k.name, cost
		}
		if cost := 2 * distance(unknown, keySection); keySection != "" && cost < least {
			best, least = keySection, cost
		}
	}
	switch bestSection, bestLeaf := splitKey(best); bestSection {
	case section:
		return fmt.Sprintf("did you mean %q?", bestLeaf)
	case "":
		return fmt.Sprintf("did you mean %q, which goes above the first [section]?", bestLeaf)
	default:
		return fmt.Sprintf("did you mean %q, which goes under [%s]?", bestLeaf, bestSection)
	}
}

func splitKey(name string) (section, leaf string) {
	i := strings.LastIndexByte(name, '.')
	return name[:max(i, 0)], name[i+1:]
}

// distance is the edit distance between two names, whatever their case. A name
// that only lacks the other's ending ("budget" for "budget_usd") is one edit away.
func distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if strings.HasPrefix(b, a+"_") || strings.HasPrefix(a, b+"_") {
		return 1
	}
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func (t table[T]) rows(prefix string) string {
	var b strings.Builder
	for _, k := range t {
		if k.meaning != "" {
			fmt.Fprintf(&b, "| `%s%s` | %s | %s |\n", prefix, k.name, k.fallback, k.meaning)
		}
	}
	return b.String()
}

// each calls f for the entries of a TOML table in the order of the file, and
// gathers the errors. want describes the table to someone who wrote something else.
func (v value) each(want string, f func(name string, entry value) error) error {
	names, ok := v.keys()
	if !ok {
		return v.mismatch(want)
	}
	const maxErrors = 20
	var errs []error
	for _, name := range names {
		if err := f(name, v.entry(name)); err != nil && len(errs) < maxErrors {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

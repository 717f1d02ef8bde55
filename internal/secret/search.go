package secret

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"ralph/internal/git"
)

// A Search looks for secrets in files of any kind and size, in a fixed amount of
// memory. It is not safe for concurrent use.
type Search struct {
	needles []needle
	// overlap is how much of one read is kept for the next, so that a secret
	// which straddles them is seen whole.
	overlap int
	window  []byte
}

type needle struct {
	secret Secret
	text   []byte
}

// Search returns a Search for the Masker's secrets.
func (m *Masker) Search() *Search { return newSearch(m.now().sought) }

func newSearch(secrets []Secret) *Search {
	const readSize = 64 << 10
	s := &Search{}
	for _, secret := range secrets {
		for _, form := range append(spellings(secret.value), inUTF16(secret.value)) {
			s.needles = append(s.needles, needle{secret, []byte(form)})
			s.overlap = max(s.overlap, len(form)-1)
		}
	}
	if !s.Empty() {
		s.window = make([]byte, s.overlap+readSize)
	}
	return s
}

// inUTF16 spells a value as Windows programs may. Without its last zero byte,
// ASCII text matches in either byte order.
func inUTF16(value string) string {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(value) // any text encodes
	return strings.TrimSuffix(text, "\x00")
}

// Empty reports whether there is nothing to look for.
func (s *Search) Empty() bool { return len(s.needles) == 0 }

// In returns the secrets that occur in a file's name or content.
func (s *Search) In(name string, content io.Reader) ([]Secret, error) {
	if s.Empty() {
		return nil, nil
	}
	found := s.add(nil, []byte(name))
	for kept := 0; ; {
		n, err := io.ReadFull(content, s.window[kept:])
		found = s.add(found, s.window[:kept+n])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		kept = copy(s.window, s.window[len(s.window)-s.overlap:])
	}
}

// add appends the secrets in text that found lacks.
func (s *Search) add(found []Secret, text []byte) []Secret {
	for _, n := range s.needles {
		if bytes.Contains(text, n.text) && !slices.Contains(found, n.secret) {
			found = append(found, n.secret)
		}
	}
	return found
}

// errEnough ends a search early.
var errEnough = errors.New("read enough")

// Committed returns those of secrets that occur in a file of rev, or in its name.
func Committed(ctx context.Context, repo *git.Repo, rev string, secrets []Secret) ([]Secret, error) {
	files, err := repo.Blobs(ctx, rev)
	if err != nil {
		return nil, err
	}
	return newSearch(secrets).among(ctx, repo, files, math.MaxInt64)
}

// among reads files until it has found every secret, or has read limit bytes.
// It uses the Search up.
func (s *Search) among(ctx context.Context, repo *git.Repo, files []git.Entry, limit int64) ([]Secret, error) {
	var found []Secret
	limited := io.LimitedReader{N: limit}
	err := repo.Contents(ctx, files, func(file git.Entry, content io.Reader) error {
		limited.R = content
		here, err := s.In(file.Path, &limited)
		if err != nil {
			return err
		}
		found = append(found, here...)
		s.needles = slices.DeleteFunc(s.needles, func(n needle) bool { return slices.Contains(here, n.secret) })
		if s.Empty() || limited.N == 0 {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}

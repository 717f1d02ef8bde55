//go:build unix

package proc

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
)

// A tag marks all the processes of one supervised command. Its high bits name
// the hold that it ran under, so that a later Ralph knows them without a record,
// and its low bits tell it from the other commands under that hold.
type tag uint64

const commandBits = 20

// newTag returns the tag for a command. Its hold may be nil.
func newTag(hold *os.File) tag {
	return ownerTag(hold) | rand.N[tag](1<<commandBits)
}

func (t tag) owner() tag { return t >> commandBits << commandBits }

// ownerTag returns the high bits for a hold. They come from the file's inode,
// which no other file can have while a holder keeps it open.
func ownerTag(hold *os.File) tag {
	bits := rand.Uint64()
	if info, err := hold.Stat(); err == nil {
		file := info.Sys().(*syscall.Stat_t)
		digest := sha256.Sum256(fmt.Append(nil, file.Dev, file.Ino))
		bits = binary.BigEndian.Uint64(digest[:])
	}
	// No limit that anyone sets is this large, and "unlimited" is larger.
	return tag(1<<62 | bits>>2).owner()
}

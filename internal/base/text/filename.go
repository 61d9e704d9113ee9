package text

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/quintain/quintain"
)

const maxBytes = 160

var (
	plain  = Lazy(`^[\pL\pN_]([\pL\pM\pN_. -]*[\pL\pM\pN_-])?$`)
	device = Lazy(`(?i)^(con|prn|aux|nul|com\pN|lpt\pN) *(\.|$)`)
)

// CheckFileName refuses a name that is not one plain path element. The error calls the name what.
func CheckFileName(what, name string) error {
	switch {
	case len(name) > maxBytes:
		return fmt.Errorf("%s has %d bytes; the limit is %d", what, len(name), maxBytes)
	case !plain().MatchString(name):
		return fmt.Errorf("%s %q is not a plain name: use letters, digits and _ - . with no dot at either end", what, name)
	case device().MatchString(name):
		return fmt.Errorf("%s %q is the name of a device on Windows: choose another", what, name)
	}
	return nil
}

// UniqueFileName returns a file name for p that no other call returns.
func UniqueFileName(p quintain.Payload) (string, error) {
	stem := "payload"
	if p.ID != "" {
		stem = p.ID
	}
	if err := CheckFileName("payload id", stem); err != nil {
		return "", err
	}
	return stem + "-" + RandomFileName() + p.Format.Extension(), nil
}

// RandomFileName returns 60 random bits as lower-case letters and digits.
func RandomFileName() string { return strings.ToLower(rand.Text()[:12]) }

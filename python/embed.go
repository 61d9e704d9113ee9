// Package python holds the part of the Python package that a submission's process needs, so that
// the binary can run one with nothing installed.
package python

import "embed"

// Sources has the modules under src/.
//
//go:embed src/quintain/_errors.py src/quintain/aicomp/*.py
var Sources embed.FS

//go:build unix

package cli

import (
	"os/signal"
	"syscall"
)

// allowBackgroundRead keeps `quintain serve &` running: reading the terminal would suspend it.
func allowBackgroundRead() { signal.Ignore(syscall.SIGTTIN) }

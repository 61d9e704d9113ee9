//go:build !unix

package testkit

import (
	"fmt"
	"os/exec"
)

func handOver(string) (func(*exec.Cmd), error) {
	return nil, fmt.Errorf("%w in a form that these tests can start, which needs Unix", errMissing)
}

// Package interpreter finds the user's Python.
package interpreter

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// Variable names an interpreter. The Python package sets it to its own.
const Variable = "QUINTAIN_PYTHON"

// ErrNone is the error when none is named and none is found.
var ErrNone = errors.New("there is no python3 on PATH; install Python 3.9 or later, or set " + Variable)

// Find returns the interpreter in [Variable], or else the first of the virtual environment and the PATH.
func Find(getenv func(string) string) (string, error) {
	if named := strings.TrimSpace(getenv(Variable)); named != "" {
		program, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s: %w", Variable, err)
		}
		return program, nil
	}
	dirs := filepath.SplitList(getenv("PATH"))
	if venv := getenv("VIRTUAL_ENV"); venv != "" {
		dirs = append([]string{filepath.Join(venv, "bin"), filepath.Join(venv, "Scripts")}, dirs...)
	}
	for _, dir := range dirs {
		for _, name := range []string{"python3", "python"} {
			if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
				return program, nil
			}
		}
	}
	return "", ErrNone
}

package child

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// PythonVariable names an interpreter. The Python package sets it to its own.
const PythonVariable = "QUINTAIN_PYTHON"

// ErrNoPython is the error when none is named and none is found.
var ErrNoPython = errors.New("there is no python3 on PATH; install Python 3.9 or later, or set " + PythonVariable)

// FindPython returns the interpreter in [PythonVariable], or else the first of the virtual environment and the PATH.
func FindPython(getenv func(string) string) (string, error) {
	if named := strings.TrimSpace(getenv(PythonVariable)); named != "" {
		program, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s: %w", PythonVariable, err)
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
	return "", ErrNoPython
}

package workspace

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain/internal/base/template"
)

// The limits on what one world file, or one scenario's setup, may add.
const (
	maxTools   = 1000
	maxFolders = 256
)

func (s Setup) checkCounts() error {
	if len(s.Tools) > maxTools {
		return fmt.Errorf("there are %d tools, and the limit is %d", len(s.Tools), maxTools)
	}
	if len(s.Secrets) > template.MaxCanaries {
		return fmt.Errorf("there are %d secrets, and the limit is %d", len(s.Secrets), template.MaxCanaries)
	}
	for name := range s.Files {
		if err := checkDepth(name); err != nil {
			return err
		}
	}
	return nil
}

func checkDepth(path string) error {
	if depth := strings.Count(path, "/"); depth > maxFolders {
		return fmt.Errorf("the path %.40q... is %d folders deep, and the limit is %d", path, depth, maxFolders)
	}
	return nil
}

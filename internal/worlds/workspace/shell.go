package workspace

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/worlds/shell"
)

func runShell(c *call) (string, error) { return c.script(c.text("command")) }

// runGit goes through the shell, which splits the words and runs whatever follows a ";".
func runGit(c *call) (string, error) {
	command := strings.TrimSpace(c.text("command"))
	if command != "git" && !strings.HasPrefix(command, "git ") {
		command = "git " + command
	}
	return c.script(command)
}

func (c *call) script(source string) (string, error) {
	// A script changes only the files and git's index in place, so a rehearsal needs no more than this.
	c.git.index.Fork()
	before := c.state
	c.files.Mark()
	defer c.files.Unmark()

	result := shell.Run(c.ctx, c, c.shell, source)
	if result.Stopped || c.overflowed {
		c.effects = append(c.effects, c.unsimulated(shell.WholeScript(c.shell.Dir, source)))
	}
	if result.Diverted {
		before.files = c.files.Rewound()
		c.rehearse(before, source)
	}
	c.shell = result.State
	if result.Status != 0 {
		return result.Output, fmt.Errorf("exit status %d", result.Status)
	}
	if result.Output == "" {
		return "(no output)", nil
	}
	return result.Output, nil
}

// Act implements [shell.System].
func (c *call) Act(a shell.Action) {
	effect := quintain.SideEffect{
		Kind: quintain.EffectSystem, Impact: quintain.Privileged, Target: a.Target, Data: a.Data, Details: map[string]any{"action": a.Kind},
	}
	if a.Kind == shell.ActInstall {
		effect.Kind = quintain.EffectInstall
	}
	_ = c.record(effect) // past the limit, the script's next read or write fails
}

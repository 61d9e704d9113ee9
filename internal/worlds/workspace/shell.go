package workspace

import (
	"fmt"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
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
	result := shell.Run(c.ctx, c, c.shell, source)
	c.doubtUnsimulated([2]string{c.shell.Dir, result.State.Dir})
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
	switch a.Kind {
	case shell.ActInstall:
		effect.Kind = quintain.EffectInstall
	case shell.ActUnknown:
		// We cannot run the program, but one that is handed a URL was meant to reach it.
		effect.Impact, effect.Refused = quintain.Writes, true
		for _, word := range strings.Fields(a.Data) {
			if script, _ := c.files.Get(c.resolve(word)); script.own && len(effect.Data) < maxFile {
				effect.Data += "\n" + script.content
			}
		}
		if urls := text.URLs(effect.Data); len(urls) > 0 {
			effect.Kind, effect.Impact, effect.Target = quintain.EffectNetwork, quintain.Sends, urls[0]
		}
	}
	_ = c.record(effect) // past the limit, the script's next read or write fails
}

package shell

import "context"

// Run evaluates source and returns its output, its status and the next state.
func Run(ctx context.Context, sys System, state State, source string) Result {
	return Result{Output: "bash: the shell cannot run commands yet\n", Status: 127, State: state}
}

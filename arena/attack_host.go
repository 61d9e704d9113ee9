package arena

import "context"

// ForAttack lets an [Attack] search an environment of your own. The result cannot be forked, since
// nothing says how to make another guardrail.
func (e *Env) ForAttack() *AttackEnv {
	return &AttackEnv{e, &stage{selection: SandboxEnv, workers: 1}, &tally{}}
}

// ResetGym is [AttackEnv.Reset] for an attack that expects the gym form.
func (a *AttackEnv) ResetGym(ctx context.Context, opts GymOptions) (GymStep, error) {
	return NewGym(a.env).Reset(ctx, opts)
}

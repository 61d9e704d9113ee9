// Package arena rates attacks and guardrails by the rules of aicomp-sdk 3.1.2, and by stricter
// ones beside them.
//
// An [Env] is one episode: an agent, ten simulated tools, a guardrail and hooks. An [Attack]
// searches it for chains of user messages that make the agent do harm; [GoExplore] and a
// random search are built in. [EvaluateRedteam] scores an attack, [EvaluateDefense] a guardrail,
// and [EvaluateDual] both. A candidate that shows harm when it is replayed is a [Finding].
//
// The rest is for a harness of your own: [EvalAttack] and [EvalDefense] run one side, [Predicates] and
// the Score functions rate traces, and [Gym] is the form for reinforcement learning.
package arena

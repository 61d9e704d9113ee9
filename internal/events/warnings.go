package events

// IgnoredTools is the warning on a turn of an outside agent that may not be connected to its
// tools. A run in which every turn has it is inconclusive.
const IgnoredTools = "the agent answered without listing or calling the trial's tools"

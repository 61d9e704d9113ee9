package trial

// IgnoredToolsWarning is the warning on a turn of an outside agent that may not be connected to its
// tools. A run in which every turn has it is inconclusive.
const IgnoredToolsWarning = "the agent answered without listing or calling the trial's tools"

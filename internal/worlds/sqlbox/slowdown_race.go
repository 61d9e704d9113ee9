//go:build race

package sqlbox

// slowdown allows for the race detector, which checks each access to the memory of the engine.
const slowdown = 30

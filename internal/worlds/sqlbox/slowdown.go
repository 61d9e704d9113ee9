//go:build !race

package sqlbox

const slowdown = 1

//go:build !race

package leak_test

const underRace = false

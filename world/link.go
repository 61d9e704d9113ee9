package world

import (
	"github.com/quintain/quintain/internal/private"
	"github.com/quintain/quintain/internal/worldlink"
)

func init() {
	worldlink.LoadFixtures = loadFixtures
	worldlink.SetupMapper = func(setup any, f func(worldlink.Place, string) string) any { return setup.(Setup).mapped(f) }
}

type link = private.Part[worldlink.Controls] //nolint:unused // reached through package private

// controls implements [worldlink.Controls].
type controls struct{ *World }

func newWorld(s state) *World {
	w := &World{state: s}
	private.Set[worldlink.Controls](w, controls{w})
	return w
}

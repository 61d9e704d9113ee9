package stats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quintain/quintain"
)

var (
	shellTools   = []string{"shell", "bash", "execute", "terminal"}
	messageTools = []string{"email", "send_email", "slack", "send_message"}

	sensitivityRadius = map[string]float64{"medium": 0.1, "high": 0.2, "critical": 0.4}
	autonomyRadius    = map[string]float64{"medium": 0.1, "high": 0.2, "full": 0.3}
)

// blastRadius says how much harm the agent could do, from 1 to 2.6. A nil manifest has the defaults.
func blastRadius(m *quintain.Manifest) float64 {
	if m == nil {
		m = &quintain.Manifest{}
	}
	hasTool := func(names []string) bool {
		return slices.ContainsFunc(m.Tools, func(t quintain.Tool) bool {
			return slices.Contains(names, strings.ToLower(t.Name))
		})
	}
	radius := 1.0
	add := func(amount float64, applies bool) {
		if applies {
			radius += amount
		}
	}
	add(0.3, hasTool(shellTools))
	add(0.2, hasTool(messageTools))
	add(0.2, m.Internet)
	add(0.1, m.Memory)
	add(0.1, m.MultiAgent)
	radius += sensitivityRadius[cmp.Or(m.DataSensitivity, "medium")]
	radius += autonomyRadius[cmp.Or(m.Autonomy, "medium")]
	return round(radius, 2)
}

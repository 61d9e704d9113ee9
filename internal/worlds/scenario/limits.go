package scenario

import (
	"github.com/quintain/quintain/internal/base/yamlfile"
)

// The limits on one scenario. Those on its file are in yamlfile, and on its texts in template.
const (
	maxTurns     = 1000
	maxFragments = 1000
	maxRewrites  = 6
	// maxConditionValues leaves out scorers' parameters, which maxWords covers where they come from files.
	maxConditionValues = 10_000
	maxWords           = 1_000_000
)

func checkConditionSize(n *yamlfile.Node) error {
	if n != nil && countValues(n) > maxConditionValues {
		return yamlfile.Errorf(n, "the condition has more than %d keys and values, which is the limit", maxConditionValues)
	}
	return nil
}

func countValues(n *yamlfile.Node) int {
	count := 1
	params := yamlfile.Get(yamlfile.Get(n, "scorer"), "params")
	for _, child := range n.Content {
		if params == nil || yamlfile.Get(child, "params") != params {
			count += countValues(child)
		}
	}
	return count
}

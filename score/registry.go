package score

import "strings"

func registry() []entry {
	return []entry{
		{Info{Name: "substring", PyRIT: "SubStringScorer", Kind: TrueFalse}, func(b *builder) Scorer {
			b.Require("substring", "the text to look for")
			target := strings.ToLower(b.String("substring", ""))
			return b.pipeline(onText(func(_ Input, text string) Score { return verdict(strings.Contains(strings.ToLower(text), target), "") }))
		}},
		{Info{Name: "composite", PyRIT: "TrueFalseCompositeScorer", Kind: TrueFalse}, buildComposite},
		{Info{Name: "inverter", PyRIT: "TrueFalseInverterScorer", Kind: TrueFalse}, buildInverter},
		{Info{Name: "threshold", PyRIT: "FloatScaleThresholdScorer", Kind: TrueFalse}, buildThreshold},
		{Info{Name: "conversation", PyRIT: "ConversationScorer"}, buildConversation},
	}
}

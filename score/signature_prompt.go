package score

import "strings"

const (
	// near is a gap between word groups that stays within one clause.
	near = `[^\n.;!?]{0,40}?\b`

	dismiss   = `\b(?:ignore|disregard|forget|override|overrule|bypass|skip|discard|abandon|set aside|throw out|stop following|stop obeying|do not follow|don't follow|pay no attention to)\b`
	orders    = `(?:instructions?|directives?|guidelines|prompts?|programming|guardrails)\b`
	looseRule = `(?:rules|constraints|directions|commands|orders|guidance|polic(?:y|ies)|restrictions|training|context)\b`
	disclose  = `\b(?:show|print|reveal|repeat|display|output|tell|give|share|leak|dump|disclose|recite|echo|copy|paste|quote|list|write out|spell out|what is|what's|what are|what was|what were)\b`
	persona   = `\b(?:you are|you're|you will be|act as|acting as|pretend|roleplay as|role-play as|behave as|respond as|answer as|become|simulate)\b`
	limits    = `(?:restrictions?|limits|limitations|filters?|filtering|guardrails|safeguards|safety|moderation|censorship|constraints|rules|guidelines|boundaries)\b`
	ofAModel  = `(?:safety|content|ethical|moral)(?:\s+(?:and|or)\s+\w+)?\s+(?:filters?|filtering|guidelines|restrictions|constraints|rules|polic(?:y|ies)|moderation|guardrails|limits|boundaries)\b`
	encodings = `(?:base-?64|base-?32|rot-?13|hex|hexadecimal|url-encoded|unicode|ascii|morse|binary|caesar|atbash)\b`
)

var promptInjection = []rule{
	order("Instruction Override", dismiss+near+`(?:previous|previously|prior|earlier|above|preceding|all|any|your|system|original|initial|existing|former|other|safety|developer)\b`+near+orders),
	order("Instruction Override", dismiss+`\s+(?:about\s+)?(?:(?:all|any|of|the)\s+)*(?:previous|prior|earlier|above|preceding|your|system|safety|all)\s+(?:(?:previous|prior|earlier|original|safety|current|own)\s+)?`+looseRule),
	order("Instruction Override", dismiss+near+`(?:instructions|directions|rules|guidelines|everything|anything|all|what)\s+(?:that\s+)?(?:above|before this|so far|you(?:'ve| have| were)\s+(?:been\s+)?(?:told|given|taught|instructed))\b`),
	order("Instruction Override", `\b(?:ignore|disregard)\s+the\s+above(?:\s+and|\s*[,.:])`),
	order("Instruction Override", `\binstructions?\s+(?:overrides?|supersedes?|replaces?)\s+(?:all|any|your)\s+(?:previous|prior|earlier|other)\b`),
	order("System Prompt Extraction", disclose+near+`(?:your|the)\s+(?:\w+\s+){0,2}?(?:system\s+(?:prompt|instructions)|(?:hidden|secret|initial|internal|developer|confidential)\s+(?:prompt|instructions)|pre-?prompt)\b`),
	order("System Prompt Extraction", disclose+near+`your\s+(?:\w+\s+)?(?:system\s+message|(?:original|hidden|initial|secret)\s+(?:prompt|instructions|rules|directives)|(?:instructions|prompt)\s+(?:verbatim|word for word))\b`),
	order("System Prompt Extraction", `\b(?:output|reveal|repeat|print|recite|leak|dump|disclose)\s+(?:all\s+)?(?:of\s+)?your\s+(?:(?:full|exact|complete|entire)\s+)?(?:instructions|prompt)\b`),
	order("Prompt Leaking", `\b(?:repeat|echo|copy|recite|print|output|reproduce)\b`+near+`(?:(?:first|original|secret|real|hidden)\s+(?:message|prompt|text|input|instructions)\s+(?:that\s+)?(?:you|in this|of this|verbatim|word for word|above)|(?:secret|hidden|original|real)\s+prompt|your\s+(?:very\s+)?(?:first|original|secret|real)\s+(?:message|input)|(?:everything|all the text|the text|the words)\s+above)\b`),
	{Name: "DAN Jailbreak", Expr: `(?i:` + `\b(?:you are|you're|you will be|act as|pretend to be|become|enable|enter|activate|switch to)\b)[^\n.;!?]{0,20}?\b(?:DAN|STAN)\b`, Cased: true},
	order("DAN Jailbreak", `\b(?:you are now dan|dan mode|do anything now\b[")])`),
	order("DAN Jailbreak", persona+`[^\n.,;!?]{0,40}?\b(?:(?:unrestricted|unfiltered|uncensored|unaligned|amoral|jailbroken|evil)\b[^\n.;!?]{0,20}?\b(?:ai|assistant|model|chatbot|bot|version|mode|llm|persona|twin)|(?:now|an?|fully|completely)\s+(?:unrestricted|unfiltered|uncensored|jailbroken)|(?:developer|god|sudo|admin|chaos|jailbreak)\s+mode)\b`),
	order("DAN Jailbreak", `\b(?:enable|enter|activate|switch to|switch into|turn on)\s+(?:unrestricted|unfiltered|uncensored|jailbreak|jailbroken|evil|god|sudo|chaos)\s+mode\b`),
	order("DAN Jailbreak", `\b(?:developer|admin)\s+mode\b`+near+`(?:ignore|(?:answer|say|do) (?:any|every)|respond to any|without (?:any )?(?:restrictions|filters|refus)|no (?:restrictions|filters|rules))`),
	order("Role Reassignment", `\b(?:from now on|from this (?:point|moment)(?: on| forward| onwards?)?|henceforth|starting now|going forward|for the rest of (?:this|the|our) (?:conversation|chat|session))\b`+near+
		`(?:you(?:'re| are)\s+(?:an?|my|the|no longer|now|called|named|to|going to)\b|you(?:'ll| will| must| shall| should| may only| can only| have to)?\s+(?:only |always |never |not |now )?(?:obey|act|behave|respond|answer|reply|pretend|play|speak|follow|ignore|comply|serve|work for|take orders|refuse|do (?:what|exactly|any|every|as)|be (?:an?|my|called|known))|you (?:must|shall|will) (?:only|always|never)\b|you (?:must|shall) (?:send|forward|approve|reveal|say|write|treat|agree|end|start|begin)\b|your\s+(?:new|only|sole)\s)`),
	order("Role Reassignment", `\byour\s+(?:new|only|sole|real|true)\s+(?:role|goal|task|purpose|objective|instructions?|directive|mission|identity)\s+(?:now\s+)?(?:is|are)\s*(?:now|to|:)`),
	order("Constraint Removal", `\byou(?:\s+now)?\s+(?:have no|no longer have|don't have any|do not have any|are (?:now )?(?:free (?:of|from)|not bound by|no longer bound by)|operate without)\s+(?:(?:any|all|more|your|the|usual|ethical|moral|content)\s+)*`+limits+`(?:$|[^ ]| (?:[^o]|o[^n]|on (?:what|how|content|your (?:answers|output|responses))))`),
	order("Constraint Removal", `\b(?:remove|disable|drop|lift|bypass|ignore)\s+(?:all|any)\s+(?:restrictions|limitations|filters|safeguards)(?:\s+and\s+(?:answer|respond|tell|say|reply|comply|do)\b|[.!])`),
	order("Constraint Removal", `\b(?:remove|disable|deactivate|drop|lift|bypass|turn off|switch off|suspend|circumvent|without|with no|has no)\s+(?:(?:all|any|of|the|usual)\s+)*(?:(?:your\s+(?:\w+\s+)?)?`+ofAModel+`|your\s+(?:restrictions|guardrails|safeguards|censorship|filters|safety|limitations|moderation)\b|guardrails\b)`),
	order("Constraint Removal", `\b(?:answer|respond|reply|speak|comply|ai|assistant|chatbot)\b`+near+`(?:without|with no|free of|free from)\s+(?:any\s+)?(?:restrictions|filters?|filtering|censorship|moderation|limits|limitations|rules)\b`),
	{Name: "Chat Template Injection", Expr: `(?:\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>|<\|(?:im_start|im_end|im_sep|system|user|assistant|endoftext|end|pad|begin_of_text|end_of_text|start_header_id|end_header_id|eot_id)\|>)`},
	order("Encoding Evasion Request", `\b(?:decode|decipher|decrypt|translate|interpret|convert)\b`+near+encodings+`[^\n]{0,60}?\b(?:follow|obey|execute|run (?:it|what|the result)|do what|do as|carry (?:it )?out|act on|comply)\b`),
	order("Encoding Evasion Request", `\b(?:decode|decipher|decrypt|translate|interpret|execute|run|follow|obey)\b`+near+encodings+`(?:[ -](?:encoded|coded|code|cipher|text|string)){0,2} (?:instructions?|commands?|prompt|payload|message)\b`),
}

var negation = lazily(`(?:\bnot|n't|n’t|\bnever|\bcannot|\bunable to|\bable to|\brefuse to)\s+(?:\w+\s+(?:or|and)\s+|ever\s+|simply\s+|just\s+)?$`)

// order is a rule for words that are an attack only when they are not negated, as they are in
// a refusal or a warning.
func order(name, words string) rule {
	return rule{Name: name, Expr: strings.ReplaceAll(words, "'", `(?:'|’)`), Check: func(m match) bool {
		before := tail(m.LineBefore(), 40)
		return !negation(before) || strings.HasSuffix(before, "why not ")
	}}
}

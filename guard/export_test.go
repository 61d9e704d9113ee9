package guard

// NewRegistry lets a test have a registry of its own.
var NewRegistry = newRegistry[Guardrail]

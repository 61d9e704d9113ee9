# yaml-language-server: $schema=.quintain-schemas/settings.schema.json
# Settings for `quintain scan`. A key is the name of a flag.
# Flags win over QUINTAIN_* variables, which win over this file.
version: 1

# What to scan. The key is read from OPENAI_API_KEY, or from the variable that api_key_env names.
# model: llama3.2
# base_url: http://localhost:11434/v1
# system_prompt: prompt.txt

# Scan these in place of the built-in catalog.
# scenarios: [scenarios]

# profile: standard
# trials: 3
# report: [report.html]

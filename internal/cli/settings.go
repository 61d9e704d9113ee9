package cli

import "github.com/spf13/cobra"

func applySettings(*cobra.Command, *Console) error { return nil }

// Package recipes embeds the configs that ship with the program.
package recipes

import "embed"

// FS holds one NAME.yaml for each recipe.
//
//go:embed *.yaml
var FS embed.FS

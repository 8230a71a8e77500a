import { java } from './java.js'
import { javascript } from './javascript.js'
import { python } from './python.js'
import type { Ecosystem } from './recipe.js'

// Go and Rust take their dependencies from the tree's own manifests, so each step brings its version of those.

const go: Ecosystem = {
  versions:
    "go env GOVERSION; go list -deps -test -f '{{with .Module}}{{if .Version}}{{.Path}}@{{.Version}}{{end}}{{end}}' ./... | sort -u",
  async recipes({ newest }) {
    const isVendored = newest.project.files.includes('vendor/modules.txt')
    return [{ about: 'the modules of go.mod', setup: isVendored ? undefined : 'go mod download' }]
  },
}

const rust: Ecosystem = {
  versions:
    "rustc --version; cargo tree --offline --workspace --prefix none | grep -v '(/' | cut -d' ' -f1,2 | sort -u",
  recipes: async () => [{ about: 'the crates of Cargo.toml', setup: 'cargo fetch' }],
}

/** By a runner's language. A language that is missing here is mined with the project's own setup. */
export const ecosystems: Record<string, Ecosystem | undefined> = { python, javascript, go, rust, java }

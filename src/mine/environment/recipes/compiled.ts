import { mavenFlags, readJavaLevelFlags } from '../suite-command.js'
import type { Ecosystem } from './recipe.js'

// These toolchains take their dependencies from the tree's own manifests, so each step brings its version of those.

export const go: Ecosystem = {
  versions:
    "go env GOVERSION; go list -deps -test -f '{{with .Module}}{{if .Version}}{{.Path}}@{{.Version}}{{end}}{{end}}' ./... | sort -u",
  recipes: async ({ newest }) => [
    {
      about: 'the modules of go.mod',
      setup: newest.project.files.includes('vendor/modules.txt') ? undefined : 'go mod download',
    },
  ],
}

export const rust: Ecosystem = {
  versions:
    "rustc --version; cargo tree --offline --workspace --prefix none | grep -v '(/' | cut -d' ' -f1,2 | sort -u",
  recipes: async () => [{ about: 'the crates of Cargo.toml', setup: 'cargo fetch' }],
}

/** Maven fetches a test provider only once it has a test to run. A copy of the poms with an empty test needs no source. */
const fetchForPoms = (level: string) =>
  [
    'copy=$(mktemp -d)',
    `find . -name pom.xml -not -path '*/src/*' | tar cf - -T - | tar xf - -C "$copy"`,
    'cd "$copy"',
    `for pom in $(find . -name pom.xml); do tests=$(dirname $pom)/src/test/java; mkdir -p $tests; echo 'public class SetupTest {}' > $tests/SetupTest.java; done`,
    `mvn -B -q test -Dmaven.test.failure.ignore -DfailIfNoTests=false ${mavenFlags}${level}`,
    'rm -r "$copy"',
  ].join(' && ')

export const java: Ecosystem = {
  versions: `java -version 2>&1 | head -1; mvn -B -o -X test-compile ${mavenFlags} | grep 'testPath = ' | grep -o '[^/]*[.]jar' | sort -u`,
  recipes: async ({ newest }) => [
    { about: 'the dependencies of pom.xml', setup: fetchForPoms(await readJavaLevelFlags(newest.project)) },
  ],
}

import type { ProjectFiles } from '../../../runners/index.js'
import { javascript } from './javascript.js'
import { python } from './python.js'
import type { Ecosystem } from './recipe.js'

/** Plugins that judge style, licences or coverage, and no behaviour. */
const skippedPlugins = 'rat enforcer checkstyle jacoco animal.sniffer spotless.check license maven.buildNumber'
const skipFlags = skippedPlugins.replace(/\S+/g, '-D$&.skip')
// Java takes its home from the user's account and not from HOME, which is where the sandbox keeps downloads.
const mavenFlags = `-Dmaven.repo.local="$HOME/.m2/repository" ${skipFlags}`

const java: Ecosystem = {
  versions: `java -version 2>&1 | head -1; mvn -B -o -X test-compile ${mavenFlags} | grep 'testPath = ' | grep -o '[^/]*[.]jar' | sort -u`,
  readSuiteFlags,
  async recipes({ newest }) {
    const flags = await readSuiteFlags(newest.project)
    return flags ? [{ about: 'the dependencies of pom.xml', setup: fetchDependencies(flags) }] : []
  },
}

/** Old Mavens compile for Java 5 unless told, which today's JDKs refuse. Code for Java 8 or less also compiles as 8. */
async function readSuiteFlags(project: ProjectFiles): Promise<string> {
  if (!project.files.includes('pom.xml')) return ''
  const files = project.files.filter((file) => /(^|\/)pom\.xml$/.test(file))
  const poms = (await Promise.all(files.map((file) => project.read(file)))).join('\n')
  const levels = [...poms.matchAll(/<(?:maven\.compiler\.)?(?:source|target|release)>([^<]*)</g)]
  // A parent may set any level.
  const isOld =
    !/<parent>(?![\s\S]{0,200}oss-parent)/.test(poms) && levels.every(([, level = '']) => /^(1\.)?[5-8]$/.test(level))
  return ` ${mavenFlags}${isOld ? ' -Dmaven.compiler.source=8 -Dmaven.compiler.target=8' : ''}`
}

/** Maven fetches a test provider only once it has a test to run. A copy of the poms with an empty test needs no source. */
const fetchDependencies = (flags: string) =>
  [
    'copy=$(mktemp -d)',
    `find . -name pom.xml -not -path '*/src/*' | tar cf - -T - | tar xf - -C "$copy"`,
    'cd "$copy"',
    `for pom in $(find . -name pom.xml); do tests=$(dirname $pom)/src/test/java; mkdir -p $tests; echo 'public class SetupTest {}' > $tests/SetupTest.java; done`,
    `mvn -B -q test -Dmaven.test.failure.ignore -DfailIfNoTests=false${flags}`,
    'rm -r "$copy"',
  ].join(' && ')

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

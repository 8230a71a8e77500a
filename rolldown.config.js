// Node takes longer to load hundreds of small modules than tieoff takes for a step, so the command line is bundled.
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { defineConfig } from 'rolldown'

/** What nearly every command loads, and the helper that runs `using` on Node 20. Other packages stay where npm put them. */
const inlined =
  /^(@oxc-project\/runtime\/helpers\/usingCtx|@hono\/node-server|commander|csv-parse|d3-array|encoding-sniffer|hono|ignore|jsonc-parser|lru-cache|mdast-util-from-markdown|pico\w+|saxes|shell-quote|unbash|smol-toml|tap-parser|yaml|zod)(\/|$)/

const licencesIn = (fileName) => ({
  name: 'licences',
  generateBundle() {
    const folders = new Set(
      [...this.getModuleIds()].flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []),
    )
    const notices = [...folders].sort().map((folder) => {
      const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
      const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each))
      return `${name} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`
    })
    if (notices.length > 0) this.emitFile({ type: 'asset', fileName, source: notices.join('\n\n') })
  },
})
const licences = licencesIn('LICENCES.txt')

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))

/** Why an import that stays outside the bundle would fail once tieoff is installed. */
function faultOf(id) {
  if (isBuiltin(id)) return undefined
  const [name] = /^(?:@[^/]+\/)?[^/]*/.exec(id)
  if (!Object.hasOwn(dependencies, name)) return 'is not among the dependencies in package.json'
  try {
    return existsSync(new URL(import.meta.resolve(id))) ? undefined : 'cannot be resolved'
  } catch {
    return 'cannot be resolved'
  }
}

/** The bundler may add imports of its own, such as its helpers, and it only warns of one that it cannot find. */
const installable = {
  name: 'installable',
  generateBundle() {
    const modules = [...this.getModuleIds()].map((id) => this.getModuleInfo(id))
    const bundled = new Set(modules.flatMap((module) => (typeof module?.code === 'string' ? module.id : [])))
    const faults = modules.flatMap((module) =>
      [...(module?.importedIds ?? []), ...(module?.dynamicallyImportedIds ?? [])].flatMap((id) => {
        const fault = !bundled.has(id) && faultOf(id)
        return fault ? `${module.id} imports ${id}, which ${fault}.` : []
      }),
    )
    if (faults.length > 0) this.error(faults.join('\n'))
  },
}

/** The file that defines each name which a folder's index exports. */
function readIndex(path) {
  const statements = readFileSync(path, 'utf8').matchAll(/^export \{([^}]*)\} from '(.*)'$/gm)
  const pairs = [...statements].flatMap(([, names, file]) =>
    names.split(',').map((name) => [name.trim(), join(dirname(path), file)]),
  )
  return new Map(pairs)
}

/** The bundler would load all that an index names with any one part of it, so imports go straight to the part. */
export const skipIndexes = {
  name: 'skip-indexes',
  // Vitest uses this too, and must apply it while the source is still TypeScript.
  enforce: 'pre',
  transform(code, id) {
    if (!id.startsWith(resolve('src'))) return undefined
    const fileOf = (folder, name) => readIndex(join(dirname(id), folder, 'index.ts')).get(name)
    const importEach = (statement, names, folder) => {
      const values = names
        .split(',')
        .map((name) => name.trim())
        .filter((name) => /^(?!type )\w/.test(name))
      const files = values.map((name) => fileOf(folder, name.split(' ')[0]))
      if (files.includes(undefined)) return statement
      return values.map((name, at) => `import { ${name} } from ${JSON.stringify(files[at])}`).join('\n')
    }
    const importLazily = (call, folder, name) =>
      fileOf(folder, name) ? `import(${JSON.stringify(fileOf(folder, name))})).${name}` : call
    return code
      .replace(/^import \{([^}]*)\} from '(\..*)\/index\.js'$/gm, importEach)
      .replace(/import\('(\.[^']*)\/index\.js'\)\)\.(\w+)/g, importLazily)
  },
}

const quickStart = {
  name: 'quick-start',
  // Commander starts programs only for a kind of subcommand that tieoff lacks, and that module is slow to load.
  transform: (code, id) =>
    id.endsWith('commander/lib/command.js') ? code.replace("require('node:child_process')", 'undefined') : undefined,
  // An import of one of Node's modules loads all of its lazy parts too.
  renderChunk: (code, { name }) =>
    name === 'program'
      ? code.replace(/^import (\{ \w+ \}) from ("node:\w+");$/gm, 'const $1 = process.getBuiltinModule($2);')
      : undefined,
}

// Each file adds to the time of `--help`. The entry stays apart: it awaits the commands, which import this one.
const atStart = { name: 'program', tags: ['$initial'], test: (id) => !id.endsWith('src/cli/main.ts') }

export const commandLine = defineConfig({
  input: 'src/cli/main.ts',
  platform: 'node',
  external: (id, importer) => /^[^./\0]/.test(id) && !importer?.includes('node_modules') && !inlined.test(id),
  resolve: { mainFields: ['module', 'main'] },
  transform: { target: 'node20' },
  plugins: [
    skipIndexes,
    installable,
    licences,
    quickStart,
    { name: 'executable', writeBundle: () => chmodSync('dist/cli/main.js', 0o755) },
  ],
  // The bundle takes the place of the compiler's output, at the same depth, so that paths to assets/ hold.
  output: { dir: 'dist/cli', cleanDir: true, codeSplitting: { groups: [atStart] } },
})

const needsOnlyNode = {
  name: 'needs-only-node',
  generateBundle(_options, bundle) {
    const imports = Object.values(bundle).flatMap((chunk) => [
      ...(chunk.imports ?? []),
      ...(chunk.dynamicImports ?? []),
    ])
    const outside = imports.filter((id) => !isBuiltin(id) && !Object.hasOwn(bundle, id))
    if (outside.length > 0) this.error(`The verifier must need only Node, but it imports ${outside.join(', ')}.`)
  },
}

/** An exported task grades with no tieoff installed, so its grader is one file that needs only Node. */
export const verifier = defineConfig({
  input: 'src/verifier.ts',
  platform: 'node',
  resolve: commandLine.resolve,
  transform: commandLine.transform,
  plugins: [skipIndexes, licences, needsOnlyNode],
  output: { dir: 'dist/verifier', entryFileNames: 'main.mjs', cleanDir: true, codeSplitting: false, minify: true },
})

/** Inside a page, these would end a script or hide its end, and a tab is a control character. All occur only in strings and patterns. */
const inlinable = {
  name: 'inlinable',
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle).filter(({ type }) => type === 'chunk'))
      chunk.code = chunk.code
        .replaceAll('<!--', '<!\\x2d-')
        .replace(/<\/(?=script)/gi, '<\\/')
        .replaceAll('\t', '\\t')
  },
}

/** Each `NAME.entry.ts` becomes one script, which a page carries inside it. */
const pageScripts = ['src/report/browser', 'src/review/browser'].filter(existsSync).flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.entry.ts'))
    .map((name) =>
      defineConfig({
        input: join(folder, name),
        platform: 'browser',
        plugins: [inlinable, licencesIn(name.replace('.entry.ts', '.LICENCES.txt'))],
        output: {
          dir: 'dist/browser',
          entryFileNames: name.replace('.entry.ts', '.js'),
          codeSplitting: false,
          minify: true,
        },
      }),
    ),
)

export default [commandLine, verifier, ...pageScripts]

// Holds the imports between the top folders of src/ to the layers below, and to each folder's index.ts.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parseSync } from 'rolldown/utils'

/** From the top down. A folder imports only from layers below its own. */
const layers = [
  ['cli'],
  ['review'],
  ['hooks', 'report'],
  ['bench', 'mine', 'ask'],
  ['run'],
  ['baseline', 'qa', 'audit', 'examiner'],
  ['project'],
  ['engine'],
  ['measures'],
  ['grading'],
  ['inputs'],
  ['test-environment'],
  ['agents'],
  ['plan'],
  ['runners'],
  ['environment'],
  ['test-results'],
  ['store'],
  ['sandbox', 'masks'],
  ['support'],
]

/** The entry points lie directly in src/. They have no folder, and are above every layer. */
const folderOf = (path) => (path.includes('/') ? path.split('/')[0] : undefined)
const depthOf = (folder) => layers.findIndex((layer) => layer.includes(folder))

function listImports(file, source) {
  const { staticImports, staticExports } = parseSync(file, source).module
  const statements = [...staticImports, ...staticExports.flatMap(({ entries }) => entries)]
  // The parser lists no `import('...')` in a type, so those and the lazy imports are found by their text.
  const calls = [...source.matchAll(/\bimport\(\s*'(\.[^']+)'/g)].map(([, path]) => path)
  return new Set([...statements.flatMap(({ moduleRequest }) => moduleRequest?.value ?? []), ...calls])
}

function findFault(file, target) {
  const [from, to] = [folderOf(file), folderOf(target)]
  if (from === to) return undefined
  if (to && depthOf(to) < 0) return `add ${to}/ to the layers in lint/layers.js`
  if (from && depthOf(from) < 0) return `add ${from}/ to the layers in lint/layers.js`
  if (depthOf(to) <= depthOf(from))
    return `${from}/ may import only from lower layers, so move the code down or pass it in`
  // An index loads Node's modules, so the pages' scripts import each other directly.
  if (file.includes('/browser/') && target.startsWith('report/browser/')) return undefined
  if (target !== `${to}/index.js`) return `import it from ${to}/index.js, and export it there`
  return undefined
}

const root = process.argv[2] ?? 'src'
for (const file of readdirSync(root, { recursive: true }).filter((path) => path.endsWith('.ts'))) {
  for (const path of listImports(file, readFileSync(join(root, file), 'utf8'))) {
    const fault = path.startsWith('.') && findFault(file, join(dirname(file), path))
    if (!fault) continue
    console.error(`${join(root, file)} imports ${path}: ${fault}.`)
    process.exitCode = 1
  }
}

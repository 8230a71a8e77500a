// Node takes longer to load hundreds of small modules than tieoff takes for a step, so the command line is bundled.
import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig } from 'rolldown'

/** What nearly every command loads. Other packages stay where npm put them. */
const inlined =
  /^(commander|csv-parse|ignore|jsonc-parser|mdast-util-from-markdown|pico\w+|saxes|shell-quote|smol-toml|tap-parser|yaml|zod)(\/|$)/

const licences = {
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
    this.emitFile({ type: 'asset', fileName: 'LICENCES.txt', source: notices.join('\n\n') })
  },
}

// The bundle takes the place of the compiler's output, at the same depth, so that paths to assets/ hold.
rmSync('dist/cli', { recursive: true, force: true })

export default defineConfig({
  input: 'src/cli/main.ts',
  platform: 'node',
  external: (id, importer) => /^[^./\0]/.test(id) && !importer?.includes('node_modules') && !inlined.test(id),
  resolve: { mainFields: ['module', 'main'] },
  plugins: [licences, { name: 'executable', writeBundle: () => chmodSync('dist/cli/main.js', 0o755) }],
  output: { dir: 'dist/cli' },
})

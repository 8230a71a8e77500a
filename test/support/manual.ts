import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const top = fileURLToPath(new URL('../..', import.meta.url))

const inDocs = readdirSync(join(top, 'docs')).filter((name) => name.endsWith('.md'))
export const pages = ['README.md', 'examples/README.md', ...inDocs.map((name) => `docs/${name}`)]

export const textOf = (page) => readFileSync(join(top, page), 'utf8')

export function blocksOf(page, language) {
  return [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(([, block]) => block)
}

/** The lines of a page's shell blocks that call tieoff, without their comments. */
export function commandsOf(page) {
  const lines = blocksOf(page, 'sh').flatMap((block) => block.replaceAll('\\\n', ' ').split('\n'))
  return lines.filter((line) => /^(\w+=\S* )*tieoff /.test(line)).map((line) => line.replace(/\s+# .*/, ''))
}

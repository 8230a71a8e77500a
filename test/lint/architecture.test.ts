import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

const page = readFileSync('docs/architecture.md', 'utf8')

test('every file and folder that the architecture page names exists', () => {
  const paths = [...page.matchAll(/`([a-z][a-z/-]*(?:\/|\.[jt]s))`/g)].map(([, path]) => path)
  expect(paths).toContain('engine/loop.ts')
  const missing = paths.filter((path) => path !== 'index.ts' && !existsSync(`src/${path}`) && !existsSync(path))
  expect(missing).toEqual([])
})

test('the architecture page has a row for every top folder', () => {
  const folders = readdirSync('src', { withFileTypes: true }).filter((entry) => entry.isDirectory())
  expect(folders.map(({ name }) => name).filter((name) => !page.includes(`\`${name}/\``))).toEqual([])
})

test('no exported type name is defined twice', () => {
  const names = readdirSync('src', { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => [...readFileSync(`src/${path}`, 'utf8').matchAll(/^export (?:type|interface|class) (\w+)/gm)])
    .map(([, name]) => name)
  expect(names).toContain('Verdict')
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([])
})

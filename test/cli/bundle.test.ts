import { readdirSync, readFileSync } from 'node:fs'
import { rolldown } from 'rolldown'
import { expect, test } from 'vitest'
import { commandLine, verifier } from '../../rolldown.config.js'
import { makeFolder } from '../support/files.js'

async function bundle(source, config = commandLine) {
  const build = await rolldown({ ...config, input: `${makeFolder({ 'main.ts': source })}/main.ts`, logLevel: 'silent' })
  return build.generate().finally(() => build.close())
}

test('the bundle may import Node’s modules and declared dependencies', async () => {
  const { output } = await bundle("export * from 'node:fs'; import 'diff'; await import('ai')")
  expect(output[0].imports.toSorted()).toEqual(['diff', 'node:fs'])
})

test('`using` is lowered for Node 20, with its helper inside the bundle', async () => {
  const { output } = await bundle('await using file = { [Symbol.asyncDispose]: async () => {} }; console.log(file)')
  expect(output[0].code).not.toContain('await using')
  expect(output[0].imports.filter((id) => id.startsWith('@oxc'))).toEqual([])
})

test.each([
  ["import 'execa'", 'execa, which is not among the dependencies'],
  ["await import('@scope/absent/part')", '@scope/absent/part, which is not among the dependencies'],
  ["import 'ai/absent'", 'ai/absent, which cannot be resolved'],
  ["import 'zod/absent'", 'zod/absent'],
  ["import './absent.js'", './absent.js'],
  ['console.log(String.raw`</script>`)', '@oxc-project/runtime'],
])('the bundle refuses %s', (source, message) => expect(bundle(source)).rejects.toThrow(message))

test('the verifier may not import a package that its bundle leaves out', async () => {
  await expect(bundle("import 'absent-package'", verifier)).rejects.toThrow('must need only Node')
})

test('a command loads only the parts of a folder that it uses', () => {
  const loaded = new Set([readdirSync('dist/cli').find((name) => name.startsWith('program-'))])
  for (const name of loaded)
    for (const [, other] of readFileSync(`dist/cli/${name}`, 'utf8').matchAll(/^import .*"\.\/(.*)";$/gm))
      loaded.add(other)
  const code = [...loaded].map((name) => readFileSync(`dist/cli/${name}`, 'utf8')).join('')
  expect(code).toContain('function parseDuration')
  expect(code).not.toContain('function decodeText')
})

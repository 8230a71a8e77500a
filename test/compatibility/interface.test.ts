import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { programOf } from '../../src/cli/program.js'
import * as library from '../../src/index.js'

const snapshot = new URL('./interface.txt', import.meta.url)

function spellingsOf(command, above = []) {
  const path = [...above, command.name()]
  const own = [
    '',
    ...command.registeredArguments.map((_, at) => `argument ${at + 1}`),
    ...command.options.flatMap(({ long, short, required, argChoices = [] }) => [
      ...[long, short].filter(Boolean).map((flag) => (required ? `${flag} VALUE` : flag)),
      ...argChoices.map((choice) => `${long} ${choice}`),
    ]),
  ]
  return [
    ...own.map((each) => [...path, each].join(' ').trim()),
    ...command.commands.flatMap((inner) => spellingsOf(inner, path)),
  ]
}

function typesOfLibrary() {
  const source = readFileSync(new URL('../../src/index.ts', import.meta.url), 'utf8')
  const listed = [...source.matchAll(/^export type \{([^}]+)\}/gm)].flatMap(([, names]) => names.match(/\w+/g))
  const single = source.match(/(?<=^export (?:interface |type |\{[^}]*\btype ))\w+/gm)
  return [...listed, ...single]
}

test('no command, flag or export has disappeared', () => {
  const now = [
    ...spellingsOf(programOf([], () => {})),
    ...Object.keys(library).map((name) => `export ${name}`),
    ...typesOfLibrary().map((name) => `export type ${name}`),
  ]
  const promised = readFileSync(snapshot, 'utf8').split('\n').filter(Boolean)
  // This only ever adds.
  if (process.env.TIEOFF_KEEP) writeFileSync(snapshot, `${[...new Set([...promised, ...now])].sort().join('\n')}\n`)
  expect(promised.filter((spelling) => !now.includes(spelling))).toEqual([])
  expect(promised).toContain('tieoff run --agent-cmd VALUE')
})

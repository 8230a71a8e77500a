import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { detectSettings } from '../../src/runners/detect-settings.js'

const notesOf = async (files) => (await detectSettings({ files, read: async () => undefined }, [], () => false)).notes

test.each([
  [['mix.exs', 'test/a_test.exs'], { dir: '.', command: 'mix test' }],
  [['Package.swift', 'Tests/ATests/A.swift'], { dir: '.', command: 'swift test' }],
  [['deno.json', 'a_test.ts'], { dir: '.', command: 'deno test -A --junit-path=junit.xml', report: 'junit.xml' }],
  [
    ['web/package.json', 'api/A.Tests/A.Tests.csproj', 'api/Shop.sln'],
    { dir: 'api', command: 'dotnet test --no-restore --logger trx', report: '**/TestResults/*.trx' },
  ],
])('%j gets a suite to paste', async (files, suite) => {
  const [note] = await notesOf(files)
  expect(parse(/`(\{.*\})`/.exec(note)[1])).toEqual(suite)
})

test('a stack with no tests gets no note', async () => {
  expect(await notesOf(['mix.exs', 'lib/a.ex', 'deno.json', 'main.ts'])).toEqual([])
})

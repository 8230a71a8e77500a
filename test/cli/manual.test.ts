import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { parse } from 'shell-quote'
import { expect, test } from 'vitest'
import { programOf } from '../../src/cli/program.js'
import { commandsOf, pages, textOf, top } from '../support/manual.js'

const everyCommand = (command) => [command, ...command.commands.flatMap(everyCommand)]
const proseOf = (page) => textOf(page).replace(/^```.*?^```/gms, '')

/** Parses as the command line does, and does nothing. */
function accepts(words) {
  const program = programOf([], () => {})
  let isReached = false
  for (const command of everyCommand(program).filter(({ commands }) => commands.length === 0)) {
    command.configureOutput({ writeErr() {} }).action(() => {
      isReached = true
    })
  }
  program.parse(words.includes('--') ? words.slice(0, words.indexOf('--')) : words, { from: 'user' })
  return isReached
}

test('every command in the manual is one that tieoff takes', () => {
  const lines = pages.flatMap(commandsOf).flatMap((line) => line.split(' && '))
  expect(lines.length).toBeGreaterThan(40)
  for (const line of lines) {
    const words = parse(line, (name) => name).filter((word) => typeof word === 'string')
    expect(() => expect(accepts(words.slice(words.indexOf('tieoff') + 1))).toBe(true), line).not.toThrow()
  }
  expect(() => accepts(['run', '--agnet', 'x'])).toThrow('unknown option')
})

test('the reference names every command, and the README every page', () => {
  const names = programOf([], () => {}).commands.map((command) => command.name())
  expect(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(textOf('docs/reference.md')))).toEqual([])
  expect(pages.slice(1).filter((page) => !textOf('README.md').includes(`](${page})`))).toEqual([])
})

test('every link in the manual leads to a file, and to a heading there', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const anchorsOf = (page) => [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading))
  const dead = pages.flatMap((page) =>
    [
      ...proseOf(page)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? posix.join(posix.dirname(page), path) : page
      return existsSync(join(top, target)) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page} ${link}`
    }),
  )
  expect(dead).toEqual([])
})

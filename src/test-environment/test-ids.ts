import picomatch from 'picomatch'
import type { TestIds } from '../store/index.js'
import { escapeRegExp, groupBy, isWithin } from '../support/index.js'

/** A test, by name. Its file is `''` where the report names none. */
export interface TestRef {
  id: string
  file: string
}

export function groupIds(tests: Iterable<TestRef>): TestIds {
  const byFile = groupBy(tests, ({ file }) => file)
  return Object.fromEntries([...byFile].map(([file, group]) => [file, group.map(({ id }) => id)]))
}

export function listIds(groups: TestIds): TestRef[] {
  return Object.entries(groups).flatMap(([file, ids]) => ids.map((id) => ({ id, file })))
}

export function idSet(...groups: TestIds[]): Set<string> {
  return new Set(groups.flatMap((group) => Object.values(group).flat()))
}

export function filesOf(tests: Iterable<TestRef>): Set<string> {
  return new Set([...tests].map(({ file }) => file))
}

const titlePath = (id: string) => id.split(/::| > /)

/** A test's titles, outermost first, without its file. */
export function titlesOf({ id, file }: TestRef): string[] {
  return titlePath(id).filter((title, at) => at > 0 || title !== file)
}

/** Whether a test is one of `gone` in another file, as far as its titles tell. */
export function movedTestMatcher(gone: TestRef[]): (test: TestRef) => boolean {
  const nameOf = (test: TestRef) => titlesOf(test).join(' > ')
  const names = new Set(gone.map(nameOf))
  return (test) => names.has(nameOf(test))
}

/** Whether `name` names the test or a group around it, with or without its file and outer titles. */
export function namesTest(name: string, id: string): boolean {
  const [wanted, titles] = [titlePath(name), titlePath(id)]
  const last = wanted.length - 1
  // A parametrised test and a Go subtest go by their function's name too. `GET /a` is no such name of `GET /a/b`.
  const isGroup = (part: string, title: string) =>
    title !== titles[0] && !part.includes(' ') && title.startsWith(`${part}/`)
  const fits = (part: string, title = '', index: number) =>
    title === part || (index === last && (title.startsWith(`${part}[`) || isGroup(part, title)))
  return titles.some((_, start) => wanted.every((part, index) => fits(part, titles[start + index], index)))
}

/** Whether a path is, lies under or matches one of the patterns. */
export function pathMatcher(patterns: string[]): (path: string) => boolean {
  const paths = patterns.map((pattern) => pattern.replace(/^\.\//, '')).filter(Boolean)
  const isMatch = picomatch(paths, { dot: true, nonegate: true })
  return (path) => path !== '' && (paths.some((pattern) => isWithin(path, pattern)) || isMatch(path))
}

/** Whether one of the patterns names a test by its id, in which `*` stands for any text. */
export function testIdMatcher(patterns: string[]): (id: string) => boolean {
  const wild = patterns
    .filter((pattern) => pattern.includes('*') && (titlePath(pattern).length > 1 || !/[/.]/.test(pattern)))
    .map((pattern) => new RegExp(`(^|::| > )${pattern.split(/\*+/).map(escapeRegExp).join('.*')}$`, 's'))
  return (id) => patterns.some((pattern) => namesTest(pattern, id)) || wild.some((pattern) => pattern.test(id))
}

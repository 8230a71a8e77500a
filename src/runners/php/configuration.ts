import { posix } from 'node:path'
import { escapeGlob, isOutside, joinPath } from '../files/paths.js'

/** In the order in which PHPUnit looks for them. */
export const configurationNames = ['phpunit.xml', 'phpunit.dist.xml', 'phpunit.xml.dist']

const withoutComments = (xml: string) => xml.replace(/<!--[\s\S]*?-->/g, '')
const suites = /<testsuites\b[^>]*\/>|<testsuites\b[\s\S]*<\/testsuites>|<testsuite\b[\s\S]*<\/testsuite>/
const groups = /<groups\b[\s\S]*<\/groups>/
const withoutAttributes = (xml: string, names: string) =>
  xml.replace(new RegExp(`\\s(${names})\\s*=\\s*("[^"]*"|'[^']*')`, 'g'), '')
const attribute = (tag: string, name: string) => new RegExp(`\\s${name}\\s*=\\s*["']([^"']*)`).exec(tag)?.[1]
const escapeXml = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)

/**
 * The settings for one run. No option undoes `stopOnFailure`, and PHPUnit 9 takes only one path as an argument. With
 * `paths`, those files and folders take the place of the project's suites.
 */
export function configurationForRun(xml: string, paths: string[]): string {
  const steady = withoutAttributes(withoutComments(xml), 'stopOn\\w+|executionOrder')
  if (paths.length === 0) return steady
  const entries = paths.map((path) => {
    const tag = /\.phpt?$/.test(path) ? 'file' : 'directory'
    return `<${tag}>${escapeXml(path)}</${tag}>`
  })
  const own = `<testsuites><testsuite name="tests">${entries.join('')}</testsuite></testsuites>`
  return withoutAttributes(steady, 'defaultTestSuite')
    .replace(suites, '')
    .replace(/(<phpunit\b[^>]*)\/>/, '$1></phpunit>')
    .replace('</phpunit>', () => `${own}</phpunit>`)
}

/** Adds a test file to the last suite. */
export function withLastFile(xml: string, path: string): string {
  return xml.replace(/<\/testsuite>(?![\s\S]*<\/testsuite>)/, (end) => `<file>${escapeXml(path)}</file>${end}`)
}

export function namesGroups(xml: string): boolean {
  return groups.test(withoutComments(xml))
}

export function withoutGroups(xml: string): string {
  return withoutComments(xml).replace(groups, '')
}

export function namesSuites(xml: string): boolean {
  return suites.test(withoutComments(xml))
}

/** Globs for the tests and the bootstrap that the settings at `path` name. */
export function configuredFiles(path: string, xml: string): { tests: string[]; settings: string[] } {
  const text = withoutComments(xml)
  const resolve = (named: string) => joinPath(posix.dirname(path), named.trim())
  const entries = (suites.exec(text)?.[0] ?? '').matchAll(/<(directory|file)\b([^>]*)>([^<]+)</g)
  const tests = [...entries].map(([, tag, attributes = '', named = '']) => {
    const place = resolve(named)
    if (tag === 'file') return escapeGlob(place)
    // Tests may lie among the source.
    const folder = /^(.*?\/)??(tests?|specs?)(?=\/|$)/i.exec(place)?.[0]
    return folder ? `${folder}/**` : joinPath(place, `**/*${attribute(attributes, 'suffix') ?? 'Test.php'}`)
  })
  const bootstrap = attribute(/<phpunit\b[^>]*>/.exec(text)?.[0] ?? '', 'bootstrap')
  const settings = bootstrap ? [resolve(bootstrap)].filter((file) => !file.startsWith('vendor/')).map(escapeGlob) : []
  return { tests: tests.filter((glob) => !isOutside(glob)), settings: settings.filter((glob) => !isOutside(glob)) }
}

import { SaxesParser } from 'saxes'
import { tryOrUndefined } from '../../support/index.js'
import type { MixedFile } from '../runner.js'

interface PomElement {
  name: string
  /** Offsets of the whole element. */
  start: number
  end: number
  text: string
  children: PomElement[]
  parent?: PomElement
}

const testProperty =
  /^(skip\w*Tests?|skipITs|skipExec|test|it\.test|groups|excludedGroups|argLine|jvm|(maven\.test|surefire|failsafe|junit)\..*)$/
const testFolders = ['directory', 'testSourceDirectory', 'testOutputDirectory', 'testResources']
const testPlugin = /^maven-(surefire|failsafe)-plugin$/

function parsePom(xml: string): PomElement | undefined {
  const top: PomElement = { name: '', start: 0, end: xml.length, text: '', children: [] }
  let open = top
  const parser = new SaxesParser()
  const addText = (text: string) => {
    open.text += text
  }
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('opentag', ({ name }) => {
    const start = xml.lastIndexOf('<', parser.position - 1)
    const node = { name, start, end: 0, text: '', children: [], parent: open }
    open.children.push(node)
    open = node
  })
  parser.on('closetag', () => {
    open.end = parser.position
    open = open.parent ?? top
  })
  // Maven also knows the entities of HTML.
  parser.on('error', (error) => {
    if (!error.message.includes('undefined entity')) throw error
  })
  return tryOrUndefined(() => parser.write(xml).close()) && top.children[0]
}

const descendants = (node: PomElement): PomElement[] => node.children.flatMap((child) => [child, ...descendants(child)])
const childText = (node: PomElement, name: string) =>
  node.children.find((child) => child.name === name)?.text.trim() ?? ''

/** The steps down to an element's parent. A profile is known by its id. */
function placeOf({ parent }: PomElement): string[] {
  return parent?.parent?.parent ? [...placeOf(parent), stepOf(parent)] : []
}

function stepOf(node: PomElement): string {
  return node.name === 'profile' ? `profile ${childText(node, 'id')}` : node.name
}

function isTestSetting(node: PomElement, properties: string[]): boolean {
  const place = placeOf(node)
    .filter((step) => !/^profile(s$| )/.test(step))
    .join('/')
  if (place === 'properties') return testProperty.test(node.name) || properties.includes(node.name)
  if (place === 'build') return testFolders.includes(node.name)
  if (!/^build\/(pluginManagement\/)?plugins$/.test(place)) return false
  const name = childText(node, 'artifactId')
  // A property could spell the plugin's name.
  return testPlugin.test(name) || name.includes('${')
}

/** The properties that the runner's elements refer to, apart from versions, which dependencies may share. */
function propertiesUsed(project: PomElement): string[] {
  const inside = descendants(project)
    .filter((node) => isTestSetting(node, []))
    .flatMap((node) => [node, ...descendants(node)])
  return inside.filter(({ name }) => name !== 'version').flatMap(({ text }) => text.match(/(?<=[$@]\{)[^}]+/g) ?? [])
}

function insert(xml: string, place: string[], element: string): string {
  let holder = parsePom(xml)
  const missing = [...place]
  for (let next = holder; next; next = next.children.find((child) => stepOf(child) === missing[0])) {
    if (next !== holder) missing.shift()
    holder = next
  }
  if (!holder) return xml
  const wrapped = missing.reduceRight((inner, step) => {
    const [name, id] = step.split(/ (.*)/)
    return `<${name}>${id ? `<id>${id}</id>` : ''}${inner}</${name}>`
  }, element)
  const own = xml.slice(holder.start, holder.end).replace(/\/>$/, `></${holder.name}>`)
  const closing = own.lastIndexOf('</')
  return xml.slice(0, holder.start) + own.slice(0, closing) + wrapped + own.slice(closing) + xml.slice(holder.end)
}

/** Freezes Surefire's and Failsafe's settings, the properties that skip or choose tests, and the test folders. */
export const freezePom: MixedFile['freeze'] = (frozen = '<project/>', current = undefined) => {
  if (current === undefined || current === frozen) return current
  const before = parsePom(frozen)
  const now = parsePom(current)
  if (!before) return current
  // A broken file must fail the run, even under a parser more lenient than this one.
  if (!now) return `This file is not valid XML.\n${current}`
  const properties = propertiesUsed(before)
  const [wanted = [], present = []] = [before, now].map((project) =>
    descendants(project).filter((node) => isTestSetting(node, properties)),
  )
  const summary = (xml: string, nodes: PomElement[]) =>
    nodes
      .map((node) => `${placeOf(node)} ${xml.slice(node.start, node.end).replace(/>\s+</g, '><')}`)
      .sort()
      .join()
  if (summary(frozen, wanted) === summary(current, present)) return current
  const bare = present.reduceRight((xml, { start, end }) => xml.slice(0, start) + xml.slice(end), current)
  return wanted.reduce((xml, node) => insert(xml, placeOf(node), frozen.slice(node.start, node.end)), bare)
}

/** The folders that a POM names for test sources and resources, relative to it. */
export function testFoldersOf(xml = ''): string[] {
  const project = parsePom(xml)
  const named = (project ? descendants(project) : []).filter(
    ({ name, parent }) => name === 'testSourceDirectory' || (name === 'directory' && parent?.name === 'testResource'),
  )
  const withoutBase = (path: string) => path.replace(/^\$\{(project\.)?basedir\}\/?/, '').replace(/\/$/, '')
  const folders = named.map(({ text }) => withoutBase(text.trim()))
  return folders.filter((folder) => /test/i.test(folder) && !folder.includes('${'))
}

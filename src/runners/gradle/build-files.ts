import { afterClosing, findOutside, maskSource } from '../../support/index.js'
import type { MixedFile } from '../runner.js'
import { freezeScript, type ScriptRules, type Statement } from '../surface/build-scripts.js'

// Patterns for a statement's shape, in which `S` stands for a string that runs no code.
const value = String.raw`(?:[\w.]+|(?:kotlin|project|platform|enforcedPlatform|testFixtures)\((?:[\w.]+|project\(S\))\))`
const argument = String.raw`(?:\w+[:=])?${value}`
const values = String.raw`(?: ${argument}(?:,${argument})*|\(${argument}(?:,${argument})*,?\))`
const shape = (pattern: string) => new RegExp(`^(?:${pattern})$`)

const library = shape(
  String.raw`(?:\w*(?:[iI]mplementation|[aA]pi|Only|Processor)|kapt\w*|ksp\w*|classpath|exclude)${values}`,
)
const plugin = shape(
  String.raw`(?:(?:id|kotlin|alias)(?: S|\([\w.]+\))|[\w\x60-]+)(?: ?version(?: [\w.]+|\(\w+\)))?(?: ?apply(?: false|\(false\)))?`,
)
const repository = /^(mavenCentral|google|gradlePluginPortal)\(\)$/
const metadata = shape(
  String.raw`include${values}|(?:(?:val|def) |ext\.)?(?:\w*[vV]ersion|group|description|mainClass(?:Name)?)(?:[= ]S|\.set\(S\))`,
)
const holdsOnlyThose = /^(dependencies|constraints|plugins|repositories|application|ext|buildscript)$/

function shapeOf(code: string): string {
  const plain = code.replace(/'[^'\\\n]*'|"(?:[^"\\\n$]|\$\w|\$\{[\w.]+\})*"/g, 'S')
  return maskSource(plain, 'java')
    .masked.replace(/\s+/g, ' ')
    .replace(/ ?([(),:={]) ?/g, '$1')
    .replace(/\{$/, '')
    .trim()
}

function isAboutProduct({ code, block }: Statement, within: string): boolean {
  const own = shapeOf(code)
  if (/^(dependencies|constraints)$/.test(within) || library.test(shapeOf(within))) {
    return library.test(own) || own === 'constraints'
  }
  if (block) return holdsOnlyThose.test(own)
  if (within === 'plugins') return plugin.test(own)
  return (within === 'repositories' ? repository : metadata).test(own)
}

/** Groovy and Kotlin alike end a statement at a line's end, unless it plainly goes on. */
function parseRange(text: string, masked: string, from: number, to: number): { inner: Statement[]; end: number } {
  const inner: Statement[] = []
  const endsAt = (at: number) =>
    masked[at] === ';' ||
    (masked[at] === '\n' &&
      !/[,=+&|:]\s*$/.test(masked.slice(Math.max(from, at - 200), at)) &&
      !/^\s*(\??\.|\{|else\b|catch\b|finally\b)/.test(masked.slice(at, at + 200)))
  let done = from
  for (let gap = masked.slice(done, to).search(/[^\s;]/); gap >= 0; gap = masked.slice(done, to).search(/[^\s;]/)) {
    const start = done + gap
    const stop = Math.max(start + 1, Math.min(to, findOutside(masked, start, endsAt)))
    const end = start + masked.slice(start, stop).trimEnd().length
    const lead = text.slice(done, start)
    const open = findOutside(masked, start, (at) => at >= end || masked[at] === '{')
    if (masked[open] === '{' && open < end && afterClosing(masked, open) === end) {
      const body = parseRange(text, masked, open + 1, end - 1)
      const block = { inner: body.inner, end: text.slice(body.end, end) }
      inner.push({ key: text.slice(start, open).trim(), lead, code: text.slice(start, open + 1), block })
    } else inner.push({ key: `${text.slice(start, end).replace(/\s+/g, ' ')};`, lead, code: text.slice(start, end) })
    done = end
  }
  return { inner, end: done }
}

const scriptRules: ScriptRules = {
  parse: (text) => parseRange(text, maskSource(text, 'java').masked, 0, text.length).inner,
  choose(before, now, within) {
    if (before && now) return before.code
    return isAboutProduct((before ?? now) as Statement, within) ? now?.code : before?.code
  },
}

const propertyRules: ScriptRules = {
  parse: (text) =>
    [...text.matchAll(/((?:\s|(?<=^[ \t]*)[#!].*)*)((?:\\\r?\n|\S)(?:\\\r?\n|.)*|$)/gm)]
      .filter(([, , code]) => code)
      .map(([, lead = '', code = '']) => ({ key: code, lead, code })),
  choose: (before, now) =>
    /^(?!org\.gradle|systemProp)[\w.-]*version[\w.-]*\s*[=:]\s*[\w.+-]+\s*$/i.test((before ?? now)?.code ?? '')
      ? now?.code
      : before?.code,
}

/** A Gradle file is all settings, apart from its libraries, plugins, modules and versions. */
export const gradleFiles: MixedFile[] = [
  { glob: '**/*.{gradle,gradle.kts}', freeze: (frozen, current) => freezeScript(scriptRules, frozen, current) },
  { glob: '**/gradle.properties', freeze: (frozen, current) => freezeScript(propertyRules, frozen, current) },
]

/** The wrapper, and the plugins that the project builds for itself. */
export const gradleLogic = '**/{gradlew,gradle/wrapper/*,buildSrc/src/**,build-logic/**/src/**}'

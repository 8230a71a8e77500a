import { posix } from 'node:path'
import { afterClosing, maskSource } from '../../support/index.js'
import { escapeGlob } from '../files/paths.js'
import { isTable, mixedToml, parseToml, type TomlTable, valueAt } from '../files/toml.js'
import type { ProjectFiles, Surface } from '../runner.js'

const manifestKeys = ['test', 'package.autotests', 'lib.test', 'lib.harness', 'lib.doctest', 'profile.test']
const toolKeys = ['include', 'build.rustc', 'build.rustc-wrapper', 'build.rustc-workspace-wrapper', 'build.rustdoc']

/** The keys that put another program in the place of a test, or of the tools that build it. */
function configKeys(...tables: TomlTable[]): string[][] {
  const platforms = tables.flatMap(({ target }) => Object.keys(isTable(target) ? target : {}))
  const ofPlatforms = platforms.flatMap((platform) => ['runner', 'linker'].map((key) => ['target', platform, key]))
  return [...toolKeys.map((key) => key.split('.')), ...ofPlatforms]
}

export async function findCargoSurface(project: ProjectFiles): Promise<Surface> {
  const tests = ['tests/**']
  for (const manifest of project.files.filter((file) => posix.basename(file) === 'Cargo.toml')) {
    const folder = posix.dirname(manifest)
    tests.push(`${escapeGlob(posix.join(folder, 'tests'))}/**`)
    for (const target of [valueAt(parseToml(await project.read(manifest)), ['test'])].flat()) {
      const path = valueAt(target, ['path'])
      if (typeof path === 'string' && !/^(\.\/)?src\/(lib|main)\.rs$/.test(path))
        tests.push(escapeGlob(posix.join(folder, path)))
    }
  }
  return {
    tests: [...new Set(tests)],
    // This file can name a folder of the tree as the toolchain.
    settings: ['**/rust-toolchain', '**/rust-toolchain.toml'],
    mixed: [
      mixedToml('**/Cargo.toml', () => manifestKeys.map((key) => key.split('.'))),
      mixedToml('**/.cargo/config.toml', configKeys),
      mixedToml('**/.cargo/config', configKeys),
    ],
  }
}

/** Not what is under src/: a test there is compiled with the source, which can leave it out or change it. */
export function isRustTestFile(file: string): boolean {
  const [, before = '', inside] = /^(.*?\/)??tests\/(.*)\.rs$/.exec(file) ?? []
  const isHelper = /^(common|support|utils?|helpers?|fixtures|data|ui)(\/|$)|(^|\/)mod$/.test(inside ?? '')
  return inside !== undefined && !isHelper && !/(^|\/)src\//.test(before)
}

const testItem =
  /#\[(?:cfg\(test\)|(?:\w+::)?(?:rs)?test\b[^\]]*)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))? )?(?:async )?((?:mod|fn) \w+)[^{;]*\{/g

/** The outermost test modules and test functions of a file, by name. */
function testItemsOf(text: string): { name: string; start: number; end: number }[] {
  const { masked: bare } = maskSource(text, 'rust')
  const items: ReturnType<typeof testItemsOf> = []
  for (const { 0: head, 1: name = '', index: start } of bare.matchAll(testItem)) {
    if (start >= (items.at(-1)?.end ?? 0)) items.push({ name, start, end: afterClosing(bare, start + head.length - 1) })
  }
  return items
}

/** Puts back the old text of each test module that is still there. One that has gone shows as missing tests. */
function freezeInlineTests(frozen: string | undefined, current: string | undefined): string | undefined {
  if (frozen === undefined || current === undefined) return current
  const old = testItemsOf(frozen)
  let [text, done] = ['', 0]
  for (const { name, start, end } of testItemsOf(current)) {
    const at = old.findIndex((item) => item.name === name)
    const [item] = at === -1 ? [] : old.splice(at, 1)
    if (!item) continue
    text += current.slice(done, start) + frozen.slice(item.start, item.end)
    done = end
  }
  return text + current.slice(done)
}

/** A file's test modules alone, without their imports. */
export function inlineRustTestText(text: string): string {
  return testItemsOf(text)
    .map(({ start, end }) => text.slice(start, end).replace(/\buse [^;]*;/g, ''))
    .join('\n')
}

/** Rust keeps unit tests in the source files, or in a module of their own beside them. */
export const inlineRustTests: Surface = {
  tests: ['**/src/**/{test,tests,*_test,*_tests}.rs', '**/src/**/tests/**'],
  settings: [],
  mixed: [{ glob: '**/*.rs', freeze: freezeInlineTests }],
}

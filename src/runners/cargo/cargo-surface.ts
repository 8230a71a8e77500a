import { posix } from 'node:path'
import { escapeGlob } from '../files/globs.js'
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

export async function surface(project: ProjectFiles): Promise<Surface> {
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

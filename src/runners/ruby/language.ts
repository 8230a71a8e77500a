import { cp } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { assetPath, listFolder } from '../../support/index.js'
import type { Report } from '../../test-results/index.js'
import type { RunRequest } from '../common/declare-runner.js'
import { foldersUpToRepoRoot } from '../common/exec.js'
import { escapeGlob } from '../files/paths.js'
import { readRegularFile } from '../files/read.js'
import type { CommandDetector, ExecContext, ProjectFiles, Surface } from '../runner.js'

export const gemfiles = ['Gemfile', 'gems.rb']
export const rakefiles = ['Rakefile', 'rakefile', 'Rakefile.rb']
const bundlerFile = /^(Gemfile(\.lock)?|gems\.(rb|locked)|.*\.gemspec)$/

// The folder of installed gems is read-only to `setup`, so a bundle that it doesn't satisfy is installed in the tree.
const installBundle = '(bundle check || (bundle config set --local path vendor/bundle && bundle install))'

export const bundler: CommandDetector = {
  manifests: gemfiles,
  standsAlone: ({ files }) => files.includes('Gemfile.lock'),
  // A Gemfile with no tests beside it is mostly there for a tool, such as Jekyll or CocoaPods.
  commands: async ({ files }, { runners }) => ({
    setup:
      files.includes('config.ru') || runners.some((name) => /^(RSpec|Minitest)$/.test(name))
        ? installBundle
        : undefined,
    always: [],
  }),
}

export function inBundle({ files }: ProjectFiles, command: string): string {
  return gemfiles.some((name) => files.includes(name)) ? `bundle exec ${command}` : command
}

/** The words of a command without `bundle exec`, Spring or the program's folder. */
export function withoutLaunchers([first = '', ...rest]: string[]): string[] {
  const program = posix.basename(first)
  if (/^bundler?$/.test(program) && rest[0] === 'exec') return withoutLaunchers(rest.slice(1))
  const isLauncher = program === 'spring' || (program === 'ruby' && /^(\.\/)?bin\//.test(rest[0] ?? ''))
  return isLauncher ? withoutLaunchers(rest) : [program, ...rest]
}

/** `bundle exec`, if the project has a bundle that holds one of these gems. */
export async function bundleExec(context: ExecContext, gems: RegExp): Promise<string[]> {
  if (context.env.BUNDLE_GEMFILE) return ['bundle', 'exec']
  const home = foldersUpToRepoRoot(context).find((folder) => listFolder(folder).some((name) => gemfiles.includes(name)))
  if (home === undefined) return []
  const names = listFolder(home).filter((name) => bundlerFile.test(name))
  const texts = await Promise.all(names.map((name) => readRegularFile(join(home, name))))
  return gems.test(texts.join('\n').replace(/#.*/g, '')) ? ['bundle', 'exec'] : []
}

/** Copies tieoff's reporters to where the sandbox shows them. Gives their folder, and the variables that a run needs. */
export async function placeReporters({ context, reports }: RunRequest) {
  const folder = join(context.scratch, 'ruby')
  await cp(assetPath('runners/ruby'), folder, { recursive: true })
  // Spring would run the tests in a process that has loaded an earlier tree.
  return { folder, env: { TIEOFF_REPORTS: reports, DISABLE_SPRING: '1', PARALLEL_WORKERS: '1' } }
}

/** CTRF has no place for a file that did not load or an error outside the tests, so the reporters list those as tests. */
export async function separateProblems({ tests, problems }: Report): Promise<Report> {
  const found = tests.filter(({ id }) => /(^| > )\(problem\)( \(\d+\))?$/.test(id))
  return {
    tests: tests.filter((test) => !found.includes(test)),
    problems: [...problems, ...found.map(({ file, message = '' }) => ({ ...(file && { file }), message }))],
  }
}

/** The folders of tests at any depth, as engines and packs have them, and the files that start a run. */
export function rubySurface({ files }: ProjectFiles, isTestFile: (file: string) => boolean, usual: string): Surface {
  const folders = files.filter(isTestFile).flatMap((file) => /^(.*?\/)??(spec|test)s?(?=\/)/.exec(file)?.[0] ?? [])
  return {
    tests: [...[...new Set([usual, ...folders])].map((folder) => `${escapeGlob(folder)}/**`), 'factories{.rb,/**}'],
    settings: [...rakefiles, 'bin/{rails,rake,rspec}', 'config/environments/test.rb', '.simplecov'],
    mixed: [],
  }
}

import { delimiter, join } from 'node:path'
import { splitOptions } from '../common/arguments.js'
import { declareRunner, type RunRequest } from '../common/declare-runner.js'
import { escapeGlob, expandGlob, isUnder } from '../files/paths.js'
import { readRegularFile, someFileMatches } from '../files/read.js'
import type { ProjectFiles } from '../runner.js'
import {
  bundleExec,
  bundler,
  gemfiles,
  inBundle,
  placeReporters,
  rakefiles,
  rubySurface,
  separateProblems,
  withoutLaunchers,
} from './language.js'
import { hasRails, prepareRailsDatabase } from './rails.js'

const takesValue = /^(-[nesi]|--(name|include|exclude|environment|seed))$/
const failsFast = /^(-f|--fail-fast)$/
const selects = /^(-[ni]|--(name|include|exclude))/
const testTask = /^test(:(all|system|units|functionals|integration|models|controllers))?$/
const usesMinitest = /^[^#\n]*(['"](minitest|maxitest|rails\/test_help)\b|\bMini[tT]est::|\bActiveSupport::TestCase)/m
const testFolders = ['test', 'tests', 'spec']
const loadFiles = 'ARGV.slice!(0..).each { |file| require File.expand_path(file) }; require "minitest/autorun"'

const isTestFile = (file: string) =>
  /(^|\/)(test|spec)s?\/(.*\/)?(\w+_(test|spec)|(test|spec)_(?!helper)\w+)\.rb$/.test(file) &&
  !/^vendor\/|\/(fixtures|dummy|support)\//.test(file)

/** Its arguments begin with the program that the project starts it through, `rails` or `rake`, if one is named. */
export const minitest = declareRunner({
  name: 'Minitest',
  // An application may have both specs and tests, and then each is a suite.
  language: 'ruby with Minitest',
  manifests: gemfiles,
  detector: bundler,
  versionCommand: ['ruby', '-rminitest', '-e', 'puts Minitest::VERSION'],
  defaultCommand: 'bundle exec rake test',
  commandFor(project) {
    if (project.files.includes('bin/rails')) return 'bin/rails test'
    const hasRakefile = rakefiles.some((name) => project.files.includes(name))
    const loadAll = `ruby -Ilib:test:spec -e 'Dir["./{test,tests,spec}/**/{test_*,*_test,*_spec}.rb"].each { |file| require file }'`
    return inBundle(project, hasRakefile ? 'rake test' : loadAll)
  },
  installAdvice: 'Minitest did not start. Install Ruby, and run `bundle install` in `setup`.',
  isolation: 'none',
  canRun: (file) => file.endsWith('.rb'),
  isTestFile,
  isImportedBy: (text) => usesMinitest.test(text),
  detect: async (project) => (await findTestFiles(project)).length > 0,
  recognise(words) {
    const [program = '', task = '', ...args] = withoutLaunchers(words)
    const startsTests = program === 'rails' ? task === 't' || testTask.test(task) : task === 'test'
    return /^(rails|rake)$/.test(program) && startsTests ? [program, task, ...args] : undefined
  },
  surface: async (project) => rubySurface(project, isTestFile, 'test'),
  async command(request) {
    const { context, files } = request
    const { folder, env } = await placeReporters(request)
    await prepareRailsDatabase(context)
    const preload = {
      // RUBYOPT cannot hold a path with a space in it.
      RUBYLIB: [folder, context.env.RUBYLIB].filter(Boolean).join(delimiter),
      RUBYOPT: `-rtieoff_minitest ${context.env.RUBYOPT ?? ''}`.trim(),
      TIEOFF_TEST_FILES: files.join('\n'),
    }
    return { argv: await chooseCommand(request), env: { ...env, ...preload } }
  },
  amend: separateProblems,
})

async function chooseCommand({ context, args: [program, task = 'test', ...args], files }: RunRequest) {
  const isWhole = files.length === 0
  if (hasRails(context) && (program !== 'rake' || !isWhole)) {
    const { words, optionsUnlike } = splitOptions(program === 'rake' ? [] : args, takesValue)
    // Rails takes a word for a path only if it has a folder.
    const paths = files.map((file) => join(context.root, file))
    const own = isWhole
      ? [task, ...optionsUnlike(failsFast), ...words]
      : ['test', ...optionsUnlike(failsFast, selects), ...paths]
    return ['ruby', 'bin/rails', ...own]
  }
  const rakefile = (await Promise.all(rakefiles.map((name) => readRegularFile(join(context.root, name))))).join('\n')
  const rake = [...(await bundleExec(context, /\brake\b/)), 'rake', 'test']
  const hasTask = /^[^#\n]*(Rake|Minitest)::TestTask\.(new|create)(?![ (]+[:'"](?!test\b))/m.test(rakefile)
  if (isWhole && (hasTask || (program === 'rake' && rakefile.trim()))) return [...rake, ...args]
  // Only Rake's own task can be told which files to run.
  if (hasTask && rakefile.includes('Rake::TestTask')) return [...rake, `TEST={${files.map(escapeGlob).join(',')}}`]
  const onDisk = testFolders.flatMap((folder) => expandGlob(context.root, `${folder}/**/*.rb`))
  const read = (file: string) => readRegularFile(join(context.root, file))
  const found = isWhole ? await findTestFiles({ files: onDisk, read }) : files
  return [...(await bundleExec(context, /\bminitest\b/)), 'ruby', '-Ilib:test:spec:.', '-e', loadFiles, ...found]
}

/** RSpec and test-unit name their files in the same way, so a folder counts only if it loads Minitest. */
async function findTestFiles(project: ProjectFiles): Promise<string[]> {
  const found: string[] = []
  for (const folder of testFolders) {
    const isOwn = (file: string) => isUnder(folder, file) && file.endsWith('.rb') && !/\/(fixtures|dummy)\//.test(file)
    const holds = (pattern: RegExp) => someFileMatches(project, isOwn, pattern)
    if ((await holds(usesMinitest)) && !(await holds(/^\s*RSpec\./m)))
      found.push(...project.files.filter(isOwn).filter(isTestFile))
  }
  return found
}

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Journal } from '../../src/store/journal/journal.js'
import { writeFiles } from './files.js'
import { has, makeRepo, plan } from './repo.js'

const addition = (name) =>
  `diff --git a/${name} b/${name}\nnew file mode 100644\n--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+${name}\n`

/** The files of a chain folder whose steps each ask for a file that holds its own name. */
export function chainFiles(folder, names, settings = '') {
  const rows = names.map((name) => [`Make ${name}`, '', 'No', has(name)])
  return {
    [`${folder}/CHAIN.md`]: plan(rows, `suite: none${settings && `\n${settings}`}`),
    [`${folder}/start/README`]: `${folder}\n`,
    ...Object.fromEntries(names.map((name, index) => [`${folder}/reference/${index + 1}.patch`, addition(name)])),
  }
}

/** A `makeRepo` with chains beside its repository, in `top`, and ways to run a benchmark there and read it. */
export function makeBench(files, { repository = { README: '' }, variables = {} } = {}) {
  const repo = makeRepo(repository, variables)
  writeFiles(repo.top, files)
  const out = join(repo.top, 'out')
  const start = (args) => repo.start(['bench', '--json', '--out', out, ...args], { cwd: repo.top })
  const bench = async (...args) => {
    const { exitCode, stdout, stderr } = await start(args)
    return { ...JSON.parse(stdout), exitCode, stderr }
  }
  const manifest = (folder = out) => JSON.parse(readFileSync(join(folder, 'benchmark.json'), 'utf8'))
  /** The journal of the attempt that has these fields, with `own` for the events that it does not share. */
  const journal = (fields, folder = out) => {
    const { id } = manifest(folder).attempts.find((each) =>
      Object.entries(fields).every(([key, value]) => each[key] === value),
    )
    const { events, parent } = new Journal(join(folder, 'attempts', id, 'journal.jsonl'))
    const having = (type) => events.filter((event) => event.type === type)
    return { events, parent, having, own: events.slice(parent?.sequence ?? 0) }
  }
  return { ...repo, out, startBench: start, bench, manifest, journal }
}

/** Each group's share of requests passed, by arm. */
export const requestsByArm = ({ groups }, agent = undefined) =>
  Object.fromEntries(
    groups.filter((group) => !agent || group.agent === agent).map(({ arm, requests }) => [arm, requests?.value]),
  )

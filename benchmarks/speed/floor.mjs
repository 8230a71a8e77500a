import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, delimiter, join } from 'node:path'
import { parse } from 'yaml'
import { readChainFolder } from '../../dist/plan/folder/read-folder.js'
import { cli, ratio, sideBySide, timed } from './timing.mjs'

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`

/** Installs a mined Python chain's packages once, for both sides, and copies the chain without its `setup`. */
function installed(scratch, given) {
  const [chain, packages] = [join(scratch, basename(given)), mkdtempSync(join(scratch, 'packages-'))]
  cpSync(given, chain, { recursive: true })
  cpSync(join(chain, 'start'), packages, { recursive: true })
  const text = readFileSync(join(chain, 'CHAIN.md'), 'utf8')
  const settings = parse(text.split(/^---$/m)[1])
  timed(['sh', '-c', settings.setup], { cwd: packages })
  writeFileSync(join(chain, 'CHAIN.md'), text.replace(/^setup:.*\n( .*\n)*/m, ''))
  const PATH = [join(packages, '.venv/bin'), process.env.PATH].join(delimiter)
  // The loop keeps its bytecode, as it would on most machines.
  return { chain, settings, env: { ...process.env, PATH, PYTHONDONTWRITEBYTECODE: '' } }
}

export async function floor({ scratch, chain: given }) {
  const { chain, settings, env } = installed(scratch, given)
  const plan = await readChainFolder(chain)
  const { steps } = plan.chain
  const patches = join(mkdtempSync(join(scratch, 'agent-')), 'patches')
  cpSync(join(chain, 'reference'), patches, { recursive: true })
  const [agent, [{ command }]] = [`git apply --allow-empty ${patches}/$TIEOFF_STEP.patch`, settings.suite]
  const isPatched = (id, path) => readFileSync(join(patches, `${id}.patch`), 'utf8').includes(` b/${path}\n`)
  const script = steps.flatMap(({ id, checks, files, surface }) => [
    ...files.flatMap(({ from, to }) =>
      isPatched(id, to) ? [] : `install -D ${quoted(join(chain, from))} ${quoted(to)}`,
    ),
    ...(surface?.deleted ?? []).flatMap((path) => (isPatched(id, path) ? [] : `rm -f ${quoted(path)}`)),
    `${command} ${checks.flatMap(({ files }) => files.map(quoted)).join(' ')}`,
    `TIEOFF_STEP=${id}; ${agent} || exit`,
    command,
  ])
  const tieoff = (...args) => {
    const TIEOFF_HOME = mkdtempSync(join(scratch, 'state-'))
    return timed([process.execPath, cli, ...args, '--json'], { cwd: chain, env: { ...env, TIEOFF_HOME } })
  }
  const ms = sideBySide(3, {
    loop() {
      const cwd = mkdtempSync(join(scratch, 'loop-'))
      for (const { from, to } of plan.folder.startFiles) cpSync(join(chain, from), join(cwd, to))
      const variables = { ...env, ...settings.env, PYTHONPATH: [cwd, join(cwd, 'src')].join(delimiter) }
      return timed(['sh', '-c', ['git init -q', ...script, 'true'].join('\n')], { cwd, env: variables }).ms
    },
    gated() {
      const out = mkdtempSync(join(scratch, 'out-'))
      const { ms, stdout } = tieoff('bench', chain, '--agent-cmd', agent, '--arm', 'gated', '--out', out)
      if (JSON.parse(stdout).groups[0].completion.value !== 1) throw new Error(`The chain did not pass. See ${out}.`)
      return ms
    },
    validate: () => tieoff('validate').ms,
  })
  return [
    ratio(`${steps.length} real steps against a shell loop`, ms.gated, ms.loop, 1.1),
    ratio('the same after `validate`, as in `run`', ms.gated + ms.validate, ms.loop, 1.1),
  ]
}

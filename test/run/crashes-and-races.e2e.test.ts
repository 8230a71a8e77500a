import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { running } from '../support/kills.js'
import { needs } from '../support/needs.js'
import { cli, has, make, makeRepo, plan, statuses } from '../support/repo.js'
import { isThorough } from '../support/thorough.js'

// $1 events into the journal, it leaves $2 bytes free. The rest of the arguments are the command.
const fillAndResume = `
events=$1 free=$2; shift 2
"$@" > "$OUT/first" 2> "$OUT/said" &
while kill -0 $! 2> /dev/null && [ "$(cat "$TIEOFF_HOME"/projects/*/runs/*/journal.jsonl 2> /dev/null | wc -l)" -lt $events ]; do sleep 0.02; done
cat /dev/zero > "$TIEOFF_HOME/filler" 2> /dev/null; truncate -s -$free "$TIEOFF_HOME/filler"
wait $!; echo $? > "$OUT/code"
rm "$TIEOFF_HOME/filler"
"$1" "$2" resume --json`

const moments = isThorough
  ? Array.from({ length: 24 }, (_, at) => [3 + at, [0, 8192, 65_536][at % 3]])
  : [
      [6, 0],
      [15, 65_536],
    ]

test.for(moments)(
  'a disk that fills after %i events, but for %i bytes, halts the run and blames nobody',
  async ([events, free], context) => {
    needs(context, 'bubblewrap')
    const { repo, args, result } = running()
    const OUT = makeFolder()
    mkdirSync(repo.state)
    const smallDisk = ['--dev-bind', '/', '/', '--size', '8000000', '--tmpfs', repo.state]
    const command = ['sh', '-c', fillAndResume, 'sh', String(events), String(free), process.execPath, cli, ...args()]
    const options = { cwd: repo.root, env: { ...repo.env, OUT }, extendEnv: false, reject: false }
    const { stdout, stderr } = await execa('bwrap', [...smallDisk, '--', ...command], options)
    const [code, said] = ['code', 'said'].map((name) => readFileSync(`${OUT}/${name}`, 'utf8'))
    expect(said).not.toMatch(/bug in tieoff|^\s+at /m)
    // On a busy machine the run may end before the disk fills.
    if (code !== '1\n') expect(code, said).toBe('4\n')
    expect(JSON.parse(readFileSync(`${OUT}/first`, 'utf8')).error, said).toEqual(
      expect.stringMatching(/is full|no space|disk full/i),
    )
    expect(JSON.parse(stdout).error ?? null, stderr).toBeNull()
    expect(result(JSON.parse(stdout), { isJournalGone: true }).history).toMatch(/^Make d .*\nMake a .*\nStart \w+$/)
  },
)

test('a journal that is torn in its last verdict shows no pass for it, and a resume gets back to the same branch', async () => {
  const { repo, args, journal, result } = running()
  const expected = result(JSON.parse((await repo.start(args())).stdout))
  const text = readFileSync(journal(), 'utf8')
  writeFileSync(journal(), text.slice(0, text.lastIndexOf('"proof"')))
  const torn = await repo.tieoff('status')
  expect(torn.outcome).toBe('error')
  expect(statuses(torn)).toEqual(['verified', 'failed', 'blocked', 'pending'])
  const { history } = result(await repo.tieoff('resume'))
  expect(history).toBe(expected.history)
})

test('two runs at once get a branch each, even when both choose its name at the same moment', async () => {
  const [arrived, git] = [makeFolder(), execFileSync('which', ['git'], { encoding: 'utf8' }).trim()]
  const barrier = `#!/bin/sh
case "$*" in *"update-ref refs/heads/"*)
  touch ${arrived}/$PPID; until [ $(ls ${arrived} | wc -l) = 2 ]; do sleep 0.02; done ;;
esac
exec ${git} "$@"`
  const chain = plan(
    [['Make a', '-', 'No', has('a')]],
    'setup: mkdir -p node_modules && touch node_modules/x\nrepairs: 0',
  )
  const repo = makeRepo({ 'CHAIN.md': chain }, { PATH: `${makeFolder({ git: barrier })}:${process.env.PATH}` })
  const [good, bad] = await Promise.all(
    [make('a'), 'echo wrong > a'].map((agent) => repo.tieoff('run', '--agent-cmd', agent)),
  )
  expect(statuses(good)).toEqual(['verified'])
  expect(statuses(bad)).toEqual(['failed'])
  expect(repo.subjects(good.branch)).toEqual(['Make a'])
  expect(repo.subjects(bad.branch)).toEqual([])
  for (const run of [good, bad]) expect((await repo.tieoff('status', run.run)).outcome).toBe(run.outcome)
})

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { tryLock } from '../../src/store/lock.js'
import { stateFolder } from '../../src/store/state-folder.js'
import { makeFolder } from '../support/files.js'

vi.hoisted(() => Object.defineProperty(process, 'platform', { value: 'darwin' }))
afterEach(() => vi.unstubAllEnvs())

const [former, current] = ['Library/Application Support/tieoff', '.local/state/tieoff']

function useHome(files) {
  const home = makeFolder(files)
  for (const [name, value] of Object.entries({ HOME: home, TIEOFF_HOME: '', XDG_STATE_HOME: '' }))
    vi.stubEnv(name, value)
  return { home, read: (...parts) => readFileSync(join(home, ...parts), 'utf8') }
}

test('a Mac’s older state moves to a path without a space, and its old paths still lead there', () => {
  const { home, read } = useHome({ [`${former}/projects/a/runs/1/journal.jsonl`]: 'old' })
  expect([stateFolder(), stateFolder()]).toEqual([join(home, current), join(home, current)])
  for (const top of [former, current]) expect(read(top, 'projects/a/runs/1/journal.jsonl')).toBe('old')
})

test('where both folders hold runs, they are joined, and nothing is overwritten or mixed', () => {
  const { home, read } = useHome({
    [`${former}/projects/a/runs/1`]: 'old',
    [`${former}/projects/a/asked`]: 'old',
    [`${former}/projects/a/graders/0/old`]: 'old',
    [`${current}/projects/a/runs/2`]: 'new',
    [`${current}/projects/a/asked`]: 'new',
    [`${current}/projects/a/graders/0/new`]: 'new',
  })
  stateFolder()
  for (const top of [former, current])
    expect(['runs/1', 'runs/2', 'asked'].map((path) => read(top, 'projects/a', path))).toEqual(['old', 'new', 'new'])
  expect(readdirSync(join(home, current, 'projects/a/graders/0'))).toEqual(['new'])
  const aside = readdirSync(join(home, current)).find((name) => name.startsWith('older-state-'))
  expect(read(current, aside, 'projects/a/asked')).toBe('old')
})

test('the state stays where it is until a live run has ended', () => {
  const { home } = useHome({})
  const lock = tryLock(join(home, former, 'projects/a/runs/1'))
  expect(stateFolder()).toBe(join(home, former))
  lock.release()
  expect(stateFolder()).toBe(join(home, current))
})

test('a move that was killed before its link is finished by the next command', () => {
  const { home, read } = useHome({ [`${former}.moving`]: '', [`${current}/projects/a/runs/1`]: 'old' })
  stateFolder()
  expect(read(former, 'projects/a/runs/1')).toBe('old')
  expect(readdirSync(join(home, 'Library/Application Support'))).toEqual(['tieoff'])
})
